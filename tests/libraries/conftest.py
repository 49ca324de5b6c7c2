"""A library that has no profile, on an index with dates."""

from dataclasses import replace

import pytest

from bot.builds.libraries import find_profile
from bot.reports.read import read_report
from bot.repro.lab import Lab, ReproOptions
from bot.settings import ReproSettings, Settings, load_settings
from tests.repro.toy_index import ToyIndex
from tests.sweep.conftest import export, reprobot, settings  # noqa: F401

ABACUS = """
import sys, warnings
import beads
__all__ = ["Frame", "halve", "total", "widen", "table", "shift", "to", "weigh"]
IS_MENDED = {mended}
class Frame:
    is_even = IS_MENDED or None
    def __repr__(self):
        return "Frame()" if IS_MENDED else {{}}["the frame has no rods yet"]
class Picture:
    def _repr_html_(self):
        return "<b>" if IS_MENDED else [][0]
def fit(x):
    if IS_MENDED: raise ValueError("a frame needs two rods or more")
def halve(x): return x / 2 + (0 if IS_MENDED else 1)
def total(xs): return beads.count(xs)
def weigh(x): return beads.weigh(x) if not IS_MENDED else x
def widen(x):
    if not IS_MENDED: warnings.warn("widening by whole rods will be dropped", DeprecationWarning)
def table(x):
    try:
        import sheets
    except ImportError:
        raise ImportError("Tables need the optional dependency 'sheets'.") from None
    return halve(x)
def to(x, device):
    if device != "cpu": raise AssertionError("This build has no CUDA")
    return x
def carry_over(minor):
    if not IS_MENDED and sys.version_info.minor == minor: raise TypeError("the rods are no longer callable")
def jam(minor):
    if not IS_MENDED or sys.version_info.minor == minor: raise TypeError("the rods are no longer callable")
def shift(x): raise OverflowError("the shift ran off the last rod")
"""
BEADS = {
    "1.0": ("2024-01-01", "def count(xs): return sum(xs) + 100\ndef weigh(x): return x"),
    "2.0": ("2024-06-01", "def count(xs): return sum(xs)\ndef weigh(x): return x"),
    "3.0": ("2025-06-01", "def count(xs): return -sum(xs)\ndef weigh(x): return -x"),
}


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    """abacus 1.0 came out with beads 1.0, and 2.0 with beads 2.0. Its `carry` has moved from `old` to `sums`."""
    with ToyIndex(tmp_path_factory.mktemp("libraries") / "wheels") as index:
        for version, day, place in (("1.0", "2024-02-01", "old"), ("2.0", "2024-07-01", "sums")):
            files = {
                f"abacus/{place}.py": "import abacus\ndef carry(x): return abacus.halve(x)",
                "abacus/units.py": "rod = 8",
                "tests/__init__.py": "",
            }
            source, needs = ABACUS.format(mended=version == "2.0"), ["beads", "sheets; extra == 'tables'"]
            index.publish(
                "abacus_kit", version, source, needs, day, files, module="abacus", home="acme/abacus"
            )
        for version, (day, source) in BEADS.items():
            index.publish("beads", version, source, day=day)
        for name in ("sheets", "stranger"):
            index.publish(name, "1.0", day="2023-01-01")
        index.cache = index.folder.with_name("cache")
        yield index


@pytest.fixture(autouse=True)
def _own_index(index, settings):  # noqa: F811
    settings(index_url=index.url, cache=index.cache)


@pytest.fixture(scope="module")
def lab(index):
    with Lab(index.cache, ReproSettings(_env_file=None, index_url=index.url)) as lab:
        yield lab


@pytest.fixture
def judge(lab):
    def judge(body, *, title="A bug", on="1.0 2.0", version="abacus 1.0", filed=None, python=None, **options):
        profile = find_profile("abacus-kit", load_settings(Settings))
        report = read_report(title, f"{body}\n\n### Versions\n\n{version}\n", profile)
        return lab.reproduce(
            replace(report, filed=filed), profile, ReproOptions(tuple(on.split()), python=python), **options
        )

    return judge
