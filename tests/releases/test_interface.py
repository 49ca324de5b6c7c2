"""What a release offered to programs is still there."""

import importlib
import json
from pathlib import Path

import pytest

from tests.releases import interface

RELEASES = sorted(Path(__file__).parent.glob("*/interface.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def released(request):
    return json.loads(request.param.read_text())


def test_flags_routes_keys_and_settings_remain(released):
    lost = {name: set(released[name]) - items for name, items in interface.lists().items()}
    assert {name: items for name, items in lost.items() if items} == {}


def test_old_calls_of_public_names_still_bind(released):
    now = dict(interface.signatures())
    for name, old in released["signatures"].items():
        new = now[name]
        in_order = [word.rstrip("=") for word in old if not word.startswith("*")]
        assert [word.rstrip("=") for word in new[: len(in_order)]] == in_order, name
        assert {word.strip("*=") for word in old} <= {word.strip("*=") for word in new}, name
        assert {word for word in new if not word.endswith("=")} <= set(old), f"{name} needs a new argument"


def test_every_module_imports_by_its_old_path_with_the_names_that_moved(released):
    homes = {}
    for module, names in interface.modules():
        for name in names:
            homes.setdefault(name, set()).add(module)
    lost = []
    for path, names in released["modules"].items():
        module = importlib.import_module(path)
        for name in names:
            newcomers = [
                home for home in homes.get(name, ()) if name not in released["modules"].get(home, ())
            ]
            if newcomers and not hasattr(module, name) and _had_one_home(released, name):
                lost.append(f"{path}.{name}, now in {newcomers}")
    assert lost == []


def _had_one_home(released, name):
    return sum(name in names for names in released["modules"].values()) == 1
