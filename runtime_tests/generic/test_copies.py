import numpy as np

from runtime_tests.generic.placing import fetched
from runtime_tests.support.checks import same, sample
from runtime_tests.support.harness import Runtime


def test_every_dtype_and_shape_comes_back_whole(runtime: Runtime, device: str) -> None:
    for dtype in (np.float16, np.float32, np.float64, np.complex64, np.int64, np.bool_):
        for shape in ((), (0, 3), (7,), (513, 1025)):
            array = sample(*shape, dtype=dtype)
            there = runtime.copy(runtime.put(array, "cpu"), device)
            same(fetched(runtime, there, device), array, "the copy")
            same(fetched(runtime, runtime.copy(there, "cpu"), "cpu"), array, "the copy back")


def test_a_copy_outlives_its_source(runtime: Runtime, device: str) -> None:
    copy = runtime.copy(runtime.put(sample(64, 64), "cpu"), device)
    others = [runtime.put(sample(64, 64, seed=1), where) for where in ("cpu", device) for _ in range(8)]
    same(fetched(runtime, copy, device), sample(64, 64), "the copy")
    same(runtime.get(others[-1]), sample(64, 64, seed=1), "a later tensor")


def test_a_strided_array_arrives_in_order(runtime: Runtime, device: str) -> None:
    view = sample(6, 8).T[::2, 1:]
    same(fetched(runtime, runtime.put(view, device), device), view)
