"""Any package may be installed, so none of it may run, or reach anything, outside the sandbox."""

import json

import pytest


@pytest.fixture
def run(reprobot, tmp_path):
    def run(name, source):
        (tmp_path / "script.py").write_text(f"import {name}\n{source}")
        outcome = reprobot("repro", tmp_path / "script.py", "--runtime", name, "--json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)["runs"][0]

    return run


def test_nothing_of_a_wheel_runs_here_and_it_opens_no_folder_of_ours(index, run, tmp_path):
    mark, secret = tmp_path / "ran", tmp_path / "checkout" / "private" / "__init__.py"
    secret.parent.mkdir(parents=True)
    secret.write_text("")
    code = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w')\n"
    files = dict.fromkeys(
        ("a.pth", "sitecustomize.py", "compileall.py", "hooked-1.0.data/data/pyvenv.cfg"), code
    )
    index.publish("hooked", "1.0", code, files=files | {"b.pth": f"{secret.parent.parent}\n"})
    assert run("hooked", f"import os\nprint(os.path.exists({str(secret)!r}))")["output"] == "False\n"
    assert not mark.exists()


def test_a_librarys_command_can_be_run(index, run):
    files = {"tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n"}
    index.publish("tool", "1.0", "def main(): print('hello')", files=files)
    assert (
        run("tool", "import subprocess\nstatus = subprocess.run(['tool']).returncode")["output"] == "hello\n"
    )


@pytest.mark.parametrize(("name", "limit"), [("install_gb", 0.0005), ("install_packages", 1)])
def test_an_install_past_a_limit_is_refused_by_its_name(index, run, settings, name, limit):
    index.publish("ballast", "1.0", "#" * 1_000_000)
    index.publish(name, "1.0", requires=["ballast"])
    settings(**{name: limit})
    found = run(name, "")
    assert found["reason"] == "install-failed" and f"REPROBOT_{name.upper()}" in found["detail"]
