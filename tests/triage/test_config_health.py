from bot.triage.config_check import MAX_LOOKUPS, check_config
from bot.triage.facts import Repository
from tests.triage.thread import CONFIG, WRONG_VALUE, Thread

ROTTEN = """assignees: [ana, gone]
security_path: [src/secure, src/moved]
routes:
  kernels:
    paths: ["src/old/**/*.cc", "**/*.cu"]
    labels: [comp:ops, comp:kernel]
    reviewers: [org/team]
labels:
  kind: {bug: [defect, bug], docs: [manual]}
  size: ["size/{size}"]
"""
REPOSITORY = {
    "labels": ("Comp: Ops", "comp:kernels", "bug", "size/XL"),
    "is_assignable": lambda login: login != "gone",
    "path_exists": lambda path: path == "src/secure",
}


def test_labels_people_and_paths_that_are_gone_are_found():
    assert sorted(check_config(ROTTEN, "f", Repository(**REPOSITORY))) == [
        "f:1:18: 'gone' cannot be assigned in this repository",
        "f:2:29: 'src/moved' is not in the repository",
        "f:5:13: 'src/old/**/*.cc' is not in the repository",
        "f:6:24: the repository has no label 'comp:kernel'. Did you mean 'comp:kernels'?",
        "f:9:37: the repository has no label 'manual'.",
    ]


def test_what_is_unknown_is_no_fault():
    assert check_config(ROTTEN, "f") == check_config(ROTTEN, "f", Repository()) == []
    assert check_config(CONFIG, "f") == []


def test_keys_that_do_nothing_are_found():
    assert check_config("segfault_memory: [a]\nroutes:\n  a: {paths: x}\n  b: {assignees: x}", "f") == [
        "f:3:6: route 'a' has no assignees, reviewers, labels or comment",
        "f:4:6: route 'b' has no paths, keywords, patterns or symptoms",
        "f:1:18: segfault_memory does nothing without filesystem_security_assignee",
    ]


def test_a_strangers_config_cannot_spend_the_request_budget():
    asked = []
    repository = Repository(is_assignable=lambda login: not asked.append(login))
    (fault,) = check_config(f"assignees: [{', '.join(f'u{n}' for n in range(900))}]", "f", repository)
    assert len(asked) == MAX_LOOKUPS and "only the first" in fault


def test_a_pull_request_that_changes_the_config_is_checked():
    changed = (".github/bot_config.yml", "src/moved/a.c")
    thread = Thread(title="Tidy", is_pull_request=True, repository=REPOSITORY, changed_paths=changed)
    thread.edit(proposed_config=ROTTEN)
    comment = thread.settle().comment
    assert ".github/bot_config.yml:1:18: 'gone'" in comment and "src/moved" not in comment
    thread.edit(proposed_config="repro: {timeout: soon}")
    assert "cannot load" in thread.settle().comment
    thread.edit(proposed_config="assignees: [ana]")
    assert "found no fault" in thread.settle().comment


def test_a_broken_config_is_told_once_even_on_a_merged_pull_request():
    thread = Thread(open=False, is_pull_request=True, **WRONG_VALUE)
    thread.set(config_fault="bot_config.yml:1:1: ``` @all")
    (notice,) = thread.settle().actions
    assert "````text\nbot_config.yml:1:1: ``` @all\n````" in notice.body
