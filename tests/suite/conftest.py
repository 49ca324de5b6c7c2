import json
import shutil

import pytest

from bot import resources
from bot.cli import main
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from tests.repro import toy


@pytest.fixture
def lab():
    with Lab(load_settings(Settings).cache) as lab:
        yield lab


@pytest.fixture
def suite(capsys):
    """Runs the command, and returns its exit code, its output and its progress."""

    def suite(*words):
        with pytest.raises(SystemExit) as ended:
            main(["suite", *map(str, words)])
        out, err = capsys.readouterr()
        return ended.value.code, [*map(json.loads, out.splitlines())] if "--json" in words else out, err

    return suite


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """A copy of runtime_tests/ to plant faults in."""
    folder = shutil.copytree(resources.RUNTIME_TESTS, tmp_path / "runtime_tests")
    monkeypatch.setattr(resources, "RUNTIME_TESTS", folder)
    return folder


@pytest.fixture(scope="session")
def _toy_folders(tmp_path_factory):
    wheels = tmp_path_factory.mktemp("wheels")
    toy.publish(wheels)
    return wheels, tmp_path_factory.mktemp("cache")


@pytest.fixture
def toy_runtime(_toy_folders, tmp_path, monkeypatch):
    """Installs the profile of a runtime that starts in an instant, with this `suite` key."""
    wheels, cache = _toy_folders
    folder = tmp_path / "runtimes"
    folder.mkdir()
    for name, value in {"WHEEL_FOLDER": wheels, "CACHE": cache, "RUNTIMES": folder}.items():
        monkeypatch.setenv(f"REPROBOT_{name}", str(value))

    def toy_runtime(**suite):
        profile = toy.PROFILE.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        (folder / "toy.yml").write_text(json.dumps(profile | {"suite": suite}))
        return wheels

    return toy_runtime
