import json
import re

import pytest

from bot.cli import main
from tests.triage.thread import CONFIG, CRASH


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crash.md").write_text(f"# {CRASH['title']} \x1b[2J[bold]\n\n{CRASH['body']}")
    (tmp_path / "config.yml").write_text(CONFIG)
    (tmp_path / "typo.yml").write_text("asignees: [ana]")

    def run(*words):
        with pytest.raises(SystemExit) as exit:
            main(list(words))
        return exit.value.code, *capsys.readouterr()

    return run


def test_triage_prints_one_json_line_a_file(run):
    code, out, _ = run("triage", "crash.md", "crash.md", "--config", "config.yml", "--json")
    first, second = map(json.loads, out.splitlines())
    assert (code, first) == (0, second)
    assert (first["symptoms"], first["assignees"]) == (["segfault"], ["sam"])
    assert first["environment"]["version"] == "2.17.0"
    assert {"fields", "kind", "routes", "labels", "reviewers", "diagnosis", "script", "comment"} < set(first)


def test_people_see_the_reasons_and_no_terminal_controls(run):
    _, out, _ = run("triage", "crash.md", "--config", "config.yml")
    assert "sam  (route segfault-memory" in out and "[bold]" in out and "\x1b" not in out


def test_changed_makes_it_a_pull_request(run):
    _, out, _ = run(
        "triage", "crash.md", "--config", "config.yml", "--changed", "./tensorflow/compiler/a", "--json"
    )
    assert [json.loads(out)[key] for key in ("routes", "assignees", "symptoms")] == [
        ["compiler"],
        ["cleo"],
        [],
    ]


def test_a_bad_file_exits_2_after_the_others_are_answered(run):
    code, out, err = run("triage", "absent.md", "crash.md", "--json")
    assert (code, len(out.splitlines())) == (2, 1) and "absent.md" in err


def test_triage_warns_of_an_unknown_key_and_check_config_refuses_it(run):
    code, _, err = run("triage", "crash.md", "--config", "typo.yml")
    assert code == 0 and "typo.yml:1:1: unknown key" in err
    code, _, err = run("check-config", "typo.yml")
    assert code == 2 and "Did you mean 'assignees'?" in err
    assert run("check-config", "config.yml")[:2] == (0, "config.yml: no faults\n")
    assert json.loads(run("check-config", "absent.yml", "--json")[1])["ok"] is False


def test_check_config_warns_of_a_comment_that_replaces_the_advice(run, tmp_path):
    (tmp_path / "own.yml").write_text("assignees: [ana]\ncuda_comment: Your CPU lacks AVX.\n")
    code, out, err = run("check-config", "own.yml")
    assert (code, out) == (0, "own.yml: no faults\n")
    assert "own.yml:2:" in err and "cuda_comment replaces" in err and "dll-load-failed" in err
    assert len(json.loads(run("check-config", "own.yml", "--json")[1])["warnings"]) == 1


@pytest.mark.parametrize("command", ["repro", "sweep", "triage"])
def test_help_asks_no_value_for_a_flag(run, command):
    code, out, _ = run(command, "--help")
    assert code == 0
    assert re.search(r"--json +Print one", out)
