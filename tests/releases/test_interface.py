"""What a release offered to programs is still there."""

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
