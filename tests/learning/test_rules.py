from dataclasses import replace

import pytest

from tests.learning import history
from tests.learning.history import about
from tests.triage.thread import CONFIG, CRASH, KERNEL, Thread, actions, reproduced

INDUCTOR = about("module: inductor", "00 - Bug")
POOL = "assignees: [ana, bo]\nadvice: false\n"


@pytest.fixture(scope="module")
def model():
    return history.learned(history.issues())


def thread(model, config=POOL, labels=history.LABELS, **issue):
    made = Thread(config, repository={"labels": tuple(labels)}, **issue)
    made.set(model=model)
    return made


def test_sure_labels_are_added_with_their_words_and_test(model):
    plan = thread(model, **INDUCTOR).settle()
    assert {"module: inductor", "00 - Bug"} <= set(plan.labels)
    best = next(one for one in plan.suggested_labels if one.label.startswith("module"))
    assert best.label == "module: inductor" and best.words[0] in history.WORDS[best.label].split()
    reason = next(action.reason for action in plan.actions if action.value == best.label)
    assert best.words[0] in reason and "30 times in 30" in reason


def test_an_unsure_label_is_only_suggested(model):
    plan = thread(model, **about("module: inductor", "module: loader")).settle()
    assert not any(label.startswith("module") for label in plan.labels)
    assert {"module: inductor", "module: loader"} <= {one.label for one in plan.suggested_labels}


def test_a_persons_choice_and_a_deleted_label_stand(model):
    made = thread(model, **INDUCTOR)
    made.change("add-label", "module: loader")
    assert "module: inductor" not in made.settle().labels
    made = thread(model, **INDUCTOR)
    made.settle()
    made.change("remove-label", "module: inductor")
    assert actions(made.settle(), "add-label") == []
    plan = thread(model, labels=["00 - Bug"], **INDUCTOR).settle()
    assert [one.label for one in plan.suggested_labels] == list(plan.labels) == ["00 - Bug"]


@pytest.mark.parametrize(
    ("config", "modules"),
    [
        ("learning: {enabled: false}", []),
        ("learning: {precision: 1}", []),
        ("learning: {ignore: ['module:inductor']}", []),
        ("components: {own: {keywords: [ubuntu, slow], labels: ['module: export']}}", ["module: export"]),
        ("routes: {own: {keywords: [slow], labels: ['module: export']}}", ["module: export"]),
    ],
)
def test_the_config_beats_the_model(model, config, modules):
    plan = thread(model, config, title=f"Slow {INDUCTOR['title']}", body=INDUCTOR["body"]).settle()
    assert [label for label in plan.labels if label.startswith("module")] == modules


def test_a_label_that_the_config_turns_off_is_not_learned_back():
    past = [replace(one, labels=("bug" if "00 - Bug" in one.labels else "idea",)) for one in history.issues()]
    model = history.learned(past)
    assert "bug" in thread(model, labels=["bug"], **INDUCTOR).plan().labels
    assert "bug" not in thread(model, "labels: {kind: {bug: []}}", ["bug"], **INDUCTOR).plan().labels


def test_a_run_beats_the_model():
    names = {"module: inductor": "comp:xla", "module: loader": "comp:data", "module: export": "comp:ops"}
    model = history.learned(replace(one, labels=(names[one.labels[0]],)) for one in history.issues())
    words = history.WORDS["module: inductor"]
    made = thread(
        model, CONFIG, names.values(), title=f"{words} segfault", body=f"{words}\n\n{CRASH['body']}"
    )
    plan = made.settle()
    assert (plan.labels, plan.assignees) == (("comp:xla",), ("cleo",))
    assert [label for label in made.finish(reproduced(KERNEL)).labels if "comp" in label] == ["comp:ops"]


def test_a_rule_that_people_do_not_follow_stops_and_says_so_but_takes_nothing_off():
    past = [
        replace(one, labels=(*one.labels, "linux")) if one.number < 4 else one for one in history.issues()
    ]
    model = history.learned(past)
    plan = thread(model, **INDUCTOR).settle()
    assert "linux" not in plan.labels and "3 of 70" in plan.withheld_labels["linux"]
    assert "linux" in thread(model, "learning: {ignore: [linux]}", **INDUCTOR).plan().labels
    earlier = thread(None, **INDUCTOR)
    assert "linux" in earlier.settle().labels
    earlier.set(model=model)
    assert "linux" in earlier.settle().labels


def test_in_a_learned_family_a_rule_stands_only_while_it_is_as_precise_as_the_model():
    def labels_after(*given):
        past = [replace(one, labels=(("comp:ops", "comp:data")[one.number % 2],)) for one in history.issues()]
        past[: len(given)] = [
            replace(one, title="XLA", labels=(label,)) for one, label in zip(past, given, strict=False)
        ]
        return thread(history.learned(past), POOL, ["comp:xla"], title="XLA").plan().labels

    assert labels_after("comp:xla", "comp:xla") == ("comp:xla",)
    assert labels_after("comp:xla", "comp:xla", "comp:ops") == ()


def test_a_nightly_gets_the_label_that_people_give_nightlies():
    nightly = "TensorFlow version: 2.{}.0-dev20240101"
    past = [replace(one, body=nightly.format(16), labels=("TF 2.15",)) for one in history.issues(60)]
    labels, issue = ["TF 2.18", "TF 2.19"], {"title": "It fails", "body": nightly.format(19)}
    assert thread(history.learned(past), POOL, labels, **issue).plan().labels == ("TF 2.18",)
    assert thread(None, POOL, labels, **issue).plan().labels == ("TF 2.19",)
    assert thread(None, POOL, [*labels, "tf-nightly"], **issue).plan().labels == ("tf-nightly",)


def test_whoever_handled_similar_issues_is_suggested_and_assigned_only_if_the_config_names_them(model):
    plan = thread(model, **INDUCTOR).plan()
    assert plan.suggested_owners[0].login == "kim" and plan.assignees == ("ana",)
    assert thread(model, "assignees: [ana, bo, KIM, cy]", **INDUCTOR).plan().assignees == ("KIM",)
    away = thread(model, "assignees: [ana, kim]\naway: [kim]", **INDUCTOR).plan()
    assert (away.suggested_owners, away.assignees) == ((), ("ana",))


def test_an_xla_report_reaches_the_compilers_owners_without_a_model():
    assert Thread(title="XLA gives another result").plan().assignees == ("cleo",)
    assert Thread(title="Another result", labels=("comp:xla",)).plan().assignees == ("cleo",)
    assert Thread(title="XLA gives another result", labels=("comp:ops",)).plan().assignees == ("ana",)


def test_a_report_is_pointed_to_another_repository_on_evidence_and_not_on_a_mention():
    plan = Thread(title="LiteRT drops an output").settle()
    assert plan.belongs_in == "google-ai-edge/LiteRT" and "google-ai-edge/LiteRT/issues" in plan.comment
    assert Thread(title="Keras and TFLite are slow").plan().belongs_in is None
    assert Thread("elsewhere: {litert: {repository: ''}}", title="LiteRT fails").plan().belongs_in is None
    at_home = Thread(repository={"full_name": "google-ai-edge/litert"}, title="LiteRT fails")
    assert at_home.plan().belongs_in is None
    crashing = Thread(title="LiteRT segfaults", body=CRASH["body"])
    crashing.settle()
    assert crashing.finish(reproduced()).belongs_in is None
