import random
from datetime import timedelta

from sqlalchemy import delete

from bot.reports.model import Environment
from bot.store import issues, runs
from bot.store.dashboard import search, terms
from bot.store.dashboard.listings import Attention
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.terms import Match, tag, words_sought
from bot.store.tables import IssueRow
from bot.triage.facts import RunRequest
from tests.store.rows import START, add_issue, add_repository, save


def found(session, query="", tags=(), order="by_created"):
    page = search.page(session, Match(tags, words_sought(query)), order, 100, ascending=True)
    return [entry.number for entry in page.entries]


def test_words_are_found_as_people_type_them(session):
    repository = add_repository(session)
    add_issue(session, repository, 1, title="ResourceApplyMomentum crashes", body="tf.raw_ops\0 GRÖSSE\r\n")
    add_issue(session, repository, 2, title="Ops leak", body=f"内存泄漏 {tag('is', 'security')} {'x' * 9000}")
    for query, expected in {
        "momentum crashed": [1],
        "resourceapplymomentum CRASH": [1],
        "tf.raw_ops": [1],
        "größe": [1],
        "ops": [1, 2],
        "leaks 泄漏": [2],
        "x" * 300: [2],
        "leak momentum": [],
        'leak" OR "momentum': [],
        "%_": [],
    }.items():
        assert found(session, query) == expected, query
    assert found(session, tags=[tag("is", "security")]) == []


def test_dotted_names_short_forms_and_endings(session):
    repository = add_repository(session)
    add_issue(session, repository, 1, title="tf.where leaks", body="keras.layers.BatchNormalization")
    add_issue(session, repository, 2, title="Where does tf.add stop?", body="A batch has a norm.")
    for query, expected in {
        "tf.where": [1],
        "where": [1, 2],
        "layers.BatchNormalization": [1],
        "BatchNorm": [1],
        "leaking": [1],
        "stopped": [2],
        "???": [],
    }.items():
        assert found(session, query) == expected, query


def test_a_name_is_found_in_any_case_and_no_address_breaks_the_query(session):
    issue = add_issue(session, add_repository(session), 1)
    asked = (("ACME/R1", 1), ("acme/r1\0", 1), ("acme/r1", 2**70))
    assert [issues.by_name(session, *one) for one in asked] == [issue, None, None]


def test_the_index_and_the_choices_follow_edits_and_deletions(session):
    repository, everything = add_repository(session), Scope(everything=True)
    on_t4 = {"environment": Environment(gpu_model="T4")}
    first, second, third = (add_issue(session, repository, n, title="before", plan=on_t4) for n in (1, 2, 3))
    first.title, first.updated_at = "after", START + timedelta(days=9)
    save(session, first, environment=Environment(gpu_model="A100"), security=True)
    assert (found(session, "before"), found(session, "after", order="by_attention")) == ([2, 3], [1])
    assert found(session, "reporter", order="by_updated") == [2, 3, 1]
    assert search.choices(session, everything) == {"gpu": ["A100", "T4"]}
    assert search.choices(session, Scope(frozenset([repository.id]))) == {"gpu": ["T4"]}
    session.execute(delete(IssueRow).filter_by(id=second.id))  # as retention does
    issues.forget(session, third)
    assert search.count(session, Match(words=["before"])) == 0
    assert search.choices(session, everything) == {"gpu": ["A100"]}


def test_a_runs_state_moves_its_issue_without_a_new_plan(session):
    issue = add_issue(session, add_repository(session), 1, assignees=["ana"])

    def attention():
        return search.page(session, Match(), "by_attention", 1).entries[0].attention

    runs.ask(session, issue, RunRequest("gpu:1", device="gpu", needs_approval=True), {})
    assert (attention(), found(session, tags=[tag("is", "approval")])) == (Attention.APPROVAL, [1])
    (run,) = runs.of_issue(session, issue.id)
    runs.approve(run, "ana")
    assert attention() == Attention.OWNED
    run.state = "failed"
    save(session, issue)
    assert attention() == Attention.RUN_FAILED
    runs.retry(session, run.id)
    assert attention() == Attention.OWNED


def test_pages_both_ways_agree_with_filtering_and_sorting_by_hand(session, monkeypatch):
    monkeypatch.setattr(terms, "_WALK", 2)  # so that PostgreSQL finds some pages nearby, and sorts for others
    chance, repositories = random.Random(6), [add_repository(session, number) for number in (1, 2)]
    stored = [
        add_issue(
            session,
            chance.choice(repositories),
            number,
            plan={"security": chance.random() < 0.3},
            body=chance.choice(["red", "red green", "green"]),
            created_at=START + timedelta(days=chance.randrange(5)),
        )
        for number in range(1, 41)
    ]
    ours, theirs = (frozenset([one.id]) for one in repositories)
    for scope in (Scope(everything=True), Scope(ours), Scope(ours | theirs, theirs), Scope()):
        seen = [one for one in stored if "red" in one.body and scope.allows(one.repository_id, one.security)]
        match = Match(words=["red"], any_tag=scope.audiences)
        assert search.count(session, match) == len(seen)
        for ascending in (True, False):
            pages = [search.page(session, match, "by_created", 4, ascending=ascending)]
            while pages[-1].after:
                pages.append(
                    search.page(session, match, "by_created", 4, ascending=ascending, after=pages[-1].after)
                )
            expected = sorted(seen, key=lambda one: (one.created_at, one.id), reverse=not ascending)
            assert [entry.id for page in pages for entry in page.entries] == [one.id for one in expected]
            back = [
                search.page(session, match, "by_created", 4, ascending=ascending, before=one.before)
                for one in pages[1:]
            ]
            assert back == pages[:-1]
            passed = [
                search.count_before(session, match, "by_created", one, ascending=ascending) for one in pages
            ]
            assert passed == list(range(0, 4 * len(pages), 4))
    monkeypatch.setattr(search, "COUNT_LIMIT", 7)
    assert search.count(session, Match()) == 7


def test_parts_of_identifiers_plurals_and_versions_are_found_and_a_forms_words_are_not(session):
    repository = add_repository(session)
    add_issue(session, repository, 1, body="conv3d_transpose, MaxPool2D, fallback_to_while_loop on v2.13.1")
    asked = "### GPU model and memory\n\n_No response_\n- OS (e.g.: Linux): Plan9\n"
    fields = {"gpu_model_and_memory": "", "os": "Plan9"}
    body = f"{asked}The dependencies of 13.2 loop for a while"
    add_issue(session, repository, 2, body=body, plan={"fields": fields, "routes": ("filesystem",)})
    for expected, queries in [
        ([1], ("conv3d", "MaxPool", "max_pool", "while_loop", "2.13", "2.13.1", "V2.13")),
        ([2], ("dependency", "filesystem", "plan9", "13.2")),
        ([], ("memory", "response", "linux", "2.1", "2.13.2", "conv2d")),
    ]:
        assert {query: found(session, query) for query in queries} == dict.fromkeys(queries, expected)
