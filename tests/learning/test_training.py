import io
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from bot.learning import ridge
from bot.learning.families import find_families, is_left_to_people
from bot.learning.model import Model
from bot.learning.results import results_of
from bot.triage.history import PastIssue
from tests.learning import history


def applied(model):
    families = results_of(model, 0.9)["families"]
    return {row["label"] for family in families for row in family["labels"] if row["applied"]}


def test_held_out_scores_are_those_of_a_fit_without_the_fold():
    chance = np.random.default_rng(0)
    vectors = (chance.random((600, 1700)) * (chance.random((600, 1700)) < 0.02)).astype(np.float32)
    targets = (chance.random((600, 3)) < 0.3).astype(np.float32)
    fit = ridge.fit(sparse.csr_array(vectors), targets, 100)
    whole = np.hstack([vectors, np.ones((600, 1))])
    fold, rest = slice(510, 515), np.r_[:510, 515:600]
    without = Ridge(fit_intercept=False).fit(whole[rest], targets[rest])
    assert np.allclose(fit.held_out[10:15], without.predict(whole[fold]), atol=1e-3)
    with_all = Ridge(fit_intercept=False).fit(whole, targets)
    assert np.allclose(vectors @ fit.weights + fit.intercepts, with_all.predict(whole), atol=1e-3)


def test_families_are_found_by_prefix_or_by_excluding_each_other():
    given = [{"bug", "gui"}, {"bug"}, {"idea", "gui"}, {"idea"}, {"bug"}, {"question"}] * 5
    prefixed = ["comp:a", "Comp: b", "00 - Bug", "04 - Docs", "area/c", "A-parser", "A-lexer"]
    families = find_families([*prefixed, "bug", "idea", "question", "gui"], given)
    grouped = {
        frozenset(label for label in families if families[label] == name) for name in families.values()
    }
    assert grouped == {
        *map(frozenset, [prefixed[:2], prefixed[2:4], ["area/c"], prefixed[5:], ["gui"]]),
        frozenset({"bug", "idea", "question"}),
    }


def test_status_priority_and_judgement_are_left_to_people():
    theirs = [
        "stat:awaiting response",
        "high priority",
        "P1",
        "P-low",
        "triaged",
        "needs reproduction",
        "wontfix",
    ]
    theirs += [
        "50 - Duplicate",
        "57 - Close?",
        "good first issue",
        "type: invalid",
        "TF 2.16",
        "lifecycle/frozen",
    ]
    ours = ["comp:xla", "module: flaky-tests", "module: ready queue", "00 - Bug", "question", "oncall: pt2"]
    assert [label for label in theirs + ours if is_left_to_people(label)] == theirs


def test_it_learns_the_labels_that_the_text_decides_and_prints_routes():
    model = history.learned(history.issues())
    results = results_of(model, 0.9)
    assert applied(model) == set(history.WORDS)
    assert results["left_alone"] == ["priority: high", "triaged"]
    assert {label: route["assignees"] for label, route in results["routes"].items()} == {
        label: [login] for label, login in history.OWNERS.items()
    }
    assert {"label": "subtype: ubuntu/linux", "guessed": 70, "right": 0} in results["rules_stopped"]


def test_labels_given_by_chance_are_never_applied():
    chance = random.Random(0)
    past = [replace(one, labels=(chance.choice(["team: a", "team: b"]),)) for one in history.issues(200)]
    assert applied(history.learned(past)) == set()


def test_our_own_labels_and_assignees_teach_nothing():
    def with_ours(issue):
        ours = frozenset(label for label in issue.labels if label.startswith("module"))
        return PastIssue(issue, our_labels=ours, our_assignees=frozenset(issue.assignees))

    model = history.learned(map(with_ours, history.issues()))
    assert applied(model) == set(history.KINDS) and not model.summary.routes
    assert history.learned(PastIssue(one, frozenset(one.labels)) for one in history.issues()) is None


def test_a_label_that_people_keep_removing_is_no_longer_applied_and_one_that_they_keep_is():
    def later(issue):
        module = issue.labels[0]
        removed = frozenset({module} if module == "module: export" else ())
        labels = tuple(label for label in issue.labels if label not in removed)
        return PastIssue(replace(issue, labels=labels), frozenset({module}), removed)

    past = list(history.issues(150))
    model = history.learned([*past[:90], *map(later, past[90:])])
    assert applied(model) == set(history.WORDS) - {"module: export"}


@pytest.mark.parametrize("labels", [("bug",), ("triaged",), ("🐛", "a:", "\ud7ff")])
def test_a_history_with_nothing_to_tell_apart_gives_a_model_that_applies_nothing(labels):
    past = [replace(one, title="", body="\ud800", labels=labels, assignees=()) for one in history.issues(60)]
    assert applied(Model.from_bytes(history.learned(past).to_bytes())) == set()


def test_a_model_is_plain_arrays_and_a_pickle_is_refused():
    model = history.learned(history.issues())
    again = Model.from_bytes(model.to_bytes())
    assert again.summary == model.summary and np.array_equal(again.weights, model.weights)
    pickled = io.BytesIO()
    np.savez(pickled, summary=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="allow_pickle"):
        Model.from_bytes(pickled.getvalue())


def test_neither_a_commands_start_nor_a_fingerprint_loads_the_training_libraries():
    code = "import sys, bot.cli, bot.jobs.service.worker, bot.similar.fingerprint as f; bot.cli.build_app()\n"
    code += "f.count_terms(f.Wording('A title', 'Some text', '')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "bot.learning.model" in loaded.split() and not {"sklearn", "scipy"} & set(loaded.split())
