"""The comment, the terminal and `doctor`."""

import json

import pytest
import yaml
from markdown_it import MarkdownIt

from bot.cli import main
from bot.comments.verdict import headline, render_verdict
from bot.findings import Change, Frame, Leak, Run, Verdict
from tests.repro import toy

CRASH = Run(
    version="1.0.0",
    build="toy 1.0.0",
    python="3.11",
    outcome="abort",
    failed=True,
    hits=3,
    attempts=20,
    output="free(): invalid pointer at 0x7f12",
    failed_check="free(): invalid pointer",
    signature="ns::Kernel::Compute",
    source_path="kernels/kernel.cc",
    frames=[Frame(function="ns::Inner", file="inner.cc")],
    fault_address=0xDEAD0,
    python_line=3,
    python_code="culprit()",
)
CLEAN = Run(version="2.0.0", build="toy 2.0.0", outcome="ok", swallowed="ValueError: too small")
FIXED = Verdict(
    verdict="fixed",
    runs=[CRASH, CLEAN],
    minimized="tiny_script()\n",
    hardware="A CPU",
    fixed=Change(before="1.0.0", after="2.0.0", adjacent=False),
)
DETAILS = ["0xdead0", "0x7f12", "invalid pointer", "ns::Inner", "ns::Kernel", "tiny_script", "culprit"]


def test_the_comment_shows_the_matrix_and_folds_the_details():
    comment = render_verdict(FIXED, same_crash_as=(7,))
    shown, _, folded = comment.partition("<details>")
    assert shown.startswith("**Fixed:** the script aborts on 1.0.0, but not on 2.0.0.")
    for fact in (
        "`toy 1.0.0`",
        "3 of 20",
        "`ValueError: too small`",
        "same crash as #7",
        "kernels/kernel.cc",
    ):
        assert fact in shown
    assert "the releases in between were not judged" in shown
    assert all(fact in folded for fact in ("0xdead0", "ns::Inner", "tiny_script", "A CPU"))


@pytest.mark.parametrize(("corruption", "private"), [(True, False), (False, True)])
def test_a_sensitive_crash_gets_the_ordinary_verdict_and_no_details(corruption, private):
    comment = render_verdict(FIXED.model_copy(update={"memory_corruption": corruption}), private=private)
    assert comment.startswith("**Fixed:**") and "3 of 20" in comment
    assert [detail for detail in [*DETAILS, "corruption"] if detail in comment] == []


def test_what_came_out_of_a_run_stays_text():
    text = "```\n</details><img src=x> @owner | [a](https://example.com) `\n````"
    fields = ["output", "failed_check", "signature", "source_path", "python_code", "build", "version"]
    run = CRASH.model_copy(update=dict.fromkeys(fields, text) | {"frames": [Frame(function=text)]})
    comment = render_verdict(
        Verdict(verdict="reproduced", runs=[run], minimized=text, repairs=[text], hardware="x")
    )
    tokens = MarkdownIt().enable("table").parse(comment)
    live = [
        part
        for token in tokens
        for part in token.children or [token]
        if part.type not in {"code_inline", "fence"}
    ]
    assert [part.content for part in live if "@" in part.content or "<img" in part.content] == []
    assert "link_open" not in [part.type for part in live]


@pytest.mark.parametrize(
    ("verdict", "line"),
    [
        (
            Verdict(verdict="reproduced", runs=[CRASH]),
            "Reproduced: the script aborts on 1.0.0 (3 of 20 trials).",
        ),
        (
            Verdict(verdict="not-reproduced", runs=[CLEAN]),
            "Not reproduced: the script does not fail on 2.0.0.",
        ),
        (Verdict(verdict="cannot-run", reason="needs-gpu", runs=[CLEAN]), "Could not run: it needs a GPU."),
    ],
)
def test_headlines(verdict, line):
    assert headline(verdict) == line


def test_a_leak_is_given_as_a_rate():
    run = Run(version="1.0", outcome="leak", failed=True, leak=Leak(bytes_per_iteration=47337))
    assert "leaks 47.3 kB an iteration" in render_verdict(Verdict(verdict="reproduced", runs=[run]))


@pytest.fixture
def reprobot(tmp_path, monkeypatch, capsys, toy_lab, wheels):
    """The command line, with the tiny runtime added as an operator would add it."""
    profile = {"title": "Toy", "module": "toy", "running": toy.PROFILE.running.model_dump(mode="json")}
    (tmp_path / "runtimes").mkdir()
    (tmp_path / "runtimes/toy.yml").write_text(yaml.safe_dump(profile))
    (tmp_path / "crash.py").write_text("import toy\nprint('\\x1b[2Jabout to')\ntoy.reshape(-1)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("REPROBOT_INDEX_URL", raising=False)
    for name, value in {
        "RUNTIMES": "runtimes",
        "CACHE": toy_lab.pool.uv.cache,
        "WHEEL_FOLDER": wheels,
    }.items():
        monkeypatch.setenv(f"REPROBOT_{name}", str(value))

    def reprobot(line):
        with pytest.raises(SystemExit) as exit:
            main([*line.split(), "--runtime", "toy"])
        return exit.value.code, *capsys.readouterr()

    return reprobot


def test_the_terminal_shows_progress_and_findings(reprobot):
    code, out, err = reprobot("repro crash.py --versions 1.4.0,latest")
    assert code == 0 and "Running the script on toy 1.5.0" in err
    assert "Fixed: the script segfaults on 1.4.0, but not on 1.5.0." in out
    assert "line 3: toy.reshape(-1)" in out and "about to" in out and "\x1b" not in out


@pytest.mark.parametrize(
    "flags", ["--timeout 0", "--timeout nan", "--versions ,", "--versions 9", "--python absent"]
)
def test_bad_usage_is_named(reprobot, flags):
    code, out, err = reprobot(f"repro crash.py {flags}")
    assert (code, out) == (2, "") and err.startswith("reprobot: ")


def test_a_cache_that_cannot_be_written_is_named(reprobot, monkeypatch):
    monkeypatch.setenv("REPROBOT_CACHE", "crash.py/cache")
    code, _, err = reprobot("repro crash.py")
    assert code == 1 and "Set REPROBOT_CACHE" in err


def test_without_a_sandbox_nothing_runs_and_doctor_says_how_to_get_one(reprobot, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    code, out, err = reprobot("repro crash.py")
    assert (code, out) == (1, "") and "apt-get install bubblewrap" in err
    code, out, _ = reprobot("doctor --json")
    checks = {check["check"]: check for check in map(json.loads, out.splitlines())}
    assert code == 1 and list(checks) == ["sandbox", "cache", "compiler", "gpu", "releases", "credentials"]
    assert (
        checks["sandbox"]["status"] == "failed"
        and "apt-get install bubblewrap" in checks["sandbox"]["detail"]
    )
    assert "1.1.0, 1.2.1, 1.3.0" in checks["releases"]["detail"]
