"""The suite on a real release: it passes, and it notices faults that are planted beneath its tests."""

import pytest

from bot.config.profile import load_profile
from bot.repro.snippets import find_compiler

AREAS = """smoke executor tensors device-memory dlpack gradients graph unified-api variables custom-device
parallel-device remote checkpoint filesystem keras leaks"""

FAULTS = """
import ctypes

def matmul(left, right):
    return tf.matmul(left, right) + tf.constant(2**-10, left.dtype)

def copy(tensor, device, copy=copy):
    ctypes.CDLL(None).malloc(40)
    return copy(tensor, device)

def from_dlpack(capsule):
    from runtime_tests.support.c_api import c
    c.TF_TensorType(None)
"""


def test_every_area_passes_on_a_recent_release(suite):
    code, tests, _ = suite("--json", "--version", "2.22.0")
    assert [(test["id"], test["reason"]) for test in tests if test["outcome"] in {"failed", "crashed"}] == []
    assert code == 0
    assert {test["area"] for test in tests if test["outcome"] == "passed"} == set(AREAS.split())
    excused = set(load_profile("tensorflow").suite.known_bugs)
    skipped = [test for test in tests if test["outcome"] == "skipped" and test["id"] not in excused]
    assert [test["reason"] for test in skipped if find_compiler() or "compiler" not in test["reason"]] == []


@pytest.fixture
def faulty(planted, tmp_path, monkeypatch):
    """TensorFlow's profile with only the generic tests, over an adapter that has three faults."""
    with (planted / "adapters" / "tensorflow.py").open("a") as adapter:
        adapter.write(FAULTS)
    profile = load_profile("tensorflow")
    areas = {"smoke": "generic.test_matmul", "dlpack": "generic.test_exchange", "leaks": "generic.test_loops"}
    only = {
        name: profile.suite.areas[name].model_copy(update={"tests": (one,)}) for name, one in areas.items()
    }
    profile = profile.model_copy(update={"suite": profile.suite.model_copy(update={"areas": only})})
    monkeypatch.setattr("bot.cli.suite.find_profile", lambda *_: profile)


def test_a_wrong_value_a_segfault_and_a_leak_are_each_reported_as_such(faulty, suite):
    code, lines, _ = suite("--json", "--version", "2.22.0")
    tests = {test["id"]: test for test in lines}
    assert code == 1

    wrong = tests["smoke/matmul/products_equal_numpys"]
    assert (wrong["outcome"], wrong["reason"][:12]) == ("failed", "wrong value:")

    crash = tests["dlpack/exchange/a_round_trip_copies_nothing"]
    assert (crash["outcome"], crash["reason"]) == ("crashed", "SIGSEGV in TF_TensorType")
    assert crash["frames"][0]["function"] == "TF_TensorType"
    assert "in test_a_round_trip_copies_nothing" in crash["output"]

    leak = tests["leaks/loops/copies"]
    assert (leak["outcome"], leak["reason"][:23]) == ("failed", "leak: the heap grows by")

    assert tests["dlpack/exchange/the_capsule_describes_the_tensor"]["outcome"] == "passed"
