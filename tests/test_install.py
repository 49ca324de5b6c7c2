"""Reprobot installed away from its checkout has all its data, and reproduces a crash."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support import samples

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(folder):
    run(find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    """A repository of the working tree as it is now, committed or not."""
    for name in ("bot", "config", "templates", "runtime_tests", "pyproject.toml", "README.md", ".gitignore"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-m",
        "All",
        cwd=folder,
    )
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_reproduces_a_crash(tmp_path, package):
    (tmp_path / "source").mkdir()
    uv = find_uv_bin()
    run(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    source = package(tmp_path / "source")
    run(uv, "pip", "install", "--python", "venv", "-c", ROOT / "constraints.txt", source, cwd=tmp_path)
    shutil.rmtree(tmp_path / "source")
    (tmp_path / "issue.md").write_text("# {}\n\n{}".format(*samples.crash_report()))

    answer = run(
        tmp_path / "venv/bin/reprobot", "repro", "issue.md", "--versions", "2.17.0", "--json", cwd=tmp_path
    )

    result = json.loads(answer)
    assert (result["verdict"], result["runs"][0]["outcome"]) == ("reproduced", "abort")
    assert "Check failed" in result["comment"]
