import json
from dataclasses import dataclass

import pytest
import yaml

from bot.cli import main
from tests.repro import toy


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return {row["number"]: row for row in map(json.loads, self.out.splitlines())}


@pytest.fixture
def settings(monkeypatch):
    def settings(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"REPROBOT_{name.upper()}", str(value))

    return settings


@pytest.fixture
def reprobot(capsys, settings, tmp_path):
    """The command line, on the home that `make_bot` uses too."""
    settings(home=tmp_path / "home", retry_seconds=0.01)

    def reprobot(*words):
        with pytest.raises(SystemExit) as end:
            main([str(word) for word in words])
        return Outcome(end.value.code, *capsys.readouterr())

    return reprobot


@pytest.fixture
def export(tmp_path):
    def export(issues, name="issues.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(issue) + "\n" for issue in issues))
        return path

    return export


@pytest.fixture(scope="session")
def toy_folders(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("runtimes", "wheel_folder", "cache")}
    toy.build_wheel(folders["wheel_folder"], "toy", "1.4.0", toy.COMMON + toy.CRASHES)
    toy.build_wheel(folders["wheel_folder"], "toy", "1.5.0", toy.COMMON + toy.REFUSES)
    profile = {"title": "Toy", "module": "toy", "running": {"packages": {"cpu": ["toy"]}}}
    (folders["runtimes"] / "toy.yml").write_text(yaml.safe_dump(profile))
    return folders


@pytest.fixture
def toy_runtime(toy_folders, settings, monkeypatch):
    """`reshape(-1)` crashes on 1.4.0 alone, and `always()` on 1.5.0 too."""
    monkeypatch.delenv("REPROBOT_INDEX_URL", raising=False)
    settings(**toy_folders)
    return toy_folders
