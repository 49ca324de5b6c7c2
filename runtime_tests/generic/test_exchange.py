import gc

import numpy as np

from runtime_tests.generic.placing import fetched
from runtime_tests.support import dlpack
from runtime_tests.support.checks import equal, eventually, raises, same, sample
from runtime_tests.support.harness import Runtime


def test_a_round_trip_keeps_dtype_shape_and_values(runtime: Runtime, device: str) -> None:
    for dtype in (np.float16, np.float32, np.float64, np.int64):
        for shape in ((), (0,), (5,), (2, 1, 3), (3, 0, 2)):
            array = sample(*shape, dtype=dtype)
            back = runtime.from_dlpack(runtime.to_dlpack(runtime.put(array, device)))
            same(fetched(runtime, back, device), array)


def test_the_capsule_describes_the_tensor(runtime: Runtime, device: str) -> None:
    capsule = runtime.to_dlpack(runtime.put(sample(2, 3, 4), device))
    managed = dlpack.inside(capsule)
    equal(managed.device_type, dlpack.DEVICE_TYPES[device], "the device type")
    equal((managed.type_code, managed.bits, managed.lanes), (dlpack.TYPE_CODES["f"], 32, 1), "the dtype")
    equal(managed.shape[: managed.ndim], [2, 3, 4], "the shape")
    assert managed.is_row_major(), f"the strides are {managed.strides[:3]}"


def test_a_round_trip_copies_nothing(runtime: Runtime, device: str) -> None:
    first = runtime.to_dlpack(runtime.put(sample(16, 16), device))
    address = dlpack.inside(first).data
    second = runtime.to_dlpack(runtime.from_dlpack(first))
    equal(dlpack.inside(second).data, address, "the address of the data")


def test_a_capsule_can_be_used_only_once(runtime: Runtime, device: str) -> None:
    capsule = runtime.to_dlpack(runtime.put(sample(4), device))
    tensor = runtime.from_dlpack(capsule)
    with raises(runtime.ERRORS):
        runtime.from_dlpack(capsule)
    same(fetched(runtime, tensor, device), sample(4))


def test_borrowed_memory_is_given_back_once(runtime: Runtime) -> None:
    runtime.put(sample(1), "cpu")  # a runtime may start only with its first tensor
    loan = dlpack.Loan(sample(4, 4))
    tensor = runtime.from_dlpack(loan.capsule())
    same(runtime.get(runtime.matmul(tensor, tensor)), sample(4, 4) @ sample(4, 4))
    equal(loan.deletions, 0, "the number of deleter calls while it is in use")
    del tensor
    gc.collect()
    eventually(lambda: loan.deletions, 1, "the number of deleter calls")
