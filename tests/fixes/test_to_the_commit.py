"""From a range of releases to two nightlies, and with `git bisect` to one commit."""

import json
import subprocess
import sys

from bot.builds.pythons import site_packages
from bot.errors import Outage
from tests.repro import toy
from tests.repro.toy import CRASHES, REFUSES


def test_a_range_is_narrowed_to_two_nightlies_whose_commits_are_linked(project, reprobot, tmp_path):
    project.publish("1.3.0", REFUSES)
    for day, source in enumerate([REFUSES, REFUSES, "raise OSError", REFUSES, CRASHES], 11):
        project.publish(f"1.4.0.dev202001{day}", source)
    (tmp_path / "crash.py").write_text("import toy\ntoy.reshape(-1)\n")
    words = ["repro", tmp_path / "crash.py", "--runtime", "toy", "--versions", "1.4.0", "--json"]
    coarse, fine = (json.loads(reprobot(*words, flag).out) for flag in ("--bisect", "--nightlies"))
    assert coarse["introduced"]["commits"] == "https://example.com/compare/abcde30...abcde40"
    assert fine["introduced"]["narrowed"] == ["1.4.0.dev20200114", "1.4.0.dev20200115"]
    assert "https://example.com/compare/abcde14...abcde15" in fine["comment"]
    assert [run["version"] for run in fine["runs"]] == ["1.3.0", "1.4.0"]


def test_a_fix_is_narrowed_to_two_nightlies(project, reprobot, tmp_path):
    project.publish("1.5.0", REFUSES)
    for day, source in enumerate([CRASHES, REFUSES, REFUSES, REFUSES], 11):
        project.publish(f"1.5.0.dev202001{day}", source)
    (tmp_path / "crash.py").write_text("import toy\ntoy.reshape(-1)\n")
    words = ["--runtime", "toy", "--versions", "1.4.0,1.5.0", "--nightlies", "--json"]
    verdict = json.loads(reprobot("repro", tmp_path / "crash.py", *words).out)
    assert verdict["fixed"]["narrowed"] == ["1.5.0.dev20200111", "1.5.0.dev20200112"]
    assert verdict["introduced"] is None


def test_git_bisect_finds_the_commit_and_skips_one_that_cannot_be_judged(project, tmp_path):
    checkout, environment = tmp_path / "checkout", tmp_path / "venv"
    (checkout / "toy").mkdir(parents=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site_packages(environment) / "toy.pth").write_text(f"{checkout}\n")
    (tmp_path / "crash.py").write_text("import toy\ntoy.reshape(-1)\n")

    def git(*words):
        command = ["git", "-C", checkout, "-c", "user.name=Test", "-c", "user.email=test@example.com", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    git("init")
    for number, source in enumerate([REFUSES, REFUSES, "raise OSError\n", REFUSES, CRASHES, CRASHES]):
        (checkout / "toy/__init__.py").write_text(f"{toy.COMMON}{source}# {number}\n")
        git("add", ".")
        git("commit", "-m", f"Change {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    repro = [sys.executable, "-m", "bot", "repro", tmp_path / "crash.py", "--runtime", "toy"]
    git("bisect", "run", *repro, "--python", environment, "--exit-code")
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "Change 4\n"
    assert "# skip: " in git("bisect", "log")


def test_git_bisect_is_told_to_skip_a_build_that_lacks_the_module(project, reprobot, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (tmp_path / "crash.py").write_text("import toy\ntoy.reshape(-1)\n")
    words = ["repro", tmp_path / "crash.py", "--runtime", "toy", "--python", tmp_path / "venv"]
    done = reprobot(*words, "--exit-code")
    assert (done.code, "cannot import toy" in done.err) == (125, True)
    assert reprobot(*words).code == 2
    assert reprobot(*words, "--exit-code", "--versions", ",").code == 2


def test_git_bisect_is_told_to_skip_while_the_index_is_down(reprobot, tmp_path, monkeypatch):
    def find_profile(*_):
        raise Outage("The package index does not answer.")

    monkeypatch.setattr("bot.cli._files.find_profile", find_profile)
    (tmp_path / "crash.py").write_text("import toy\n")
    assert reprobot("repro", tmp_path / "crash.py", "--runtime", "toy", "--exit-code").code == 125


def test_nightlies_whose_commits_are_copies_are_not_compared(project, reprobot, tmp_path):
    profile = tmp_path / "runtimes/toy.yml"
    profile.write_text(
        profile.read_text().replace(
            "    compare:", "    nightly_commit: https://example.com/{commit}\n    compare:"
        )
    )
    project.publish("1.3.0", REFUSES)
    project.publish("1.4.0.dev20200115", CRASHES)
    (tmp_path / "crash.py").write_text("import toy\ntoy.reshape(-1)\n")
    done = reprobot(
        "repro", tmp_path / "crash.py", "--runtime", "toy", "--versions", "1.4.0", "--nightlies", "--json"
    )
    verdict = json.loads(done.out)
    assert verdict["introduced"]["commits"] is None and "https://example.com/abcde15" in verdict["comment"]
