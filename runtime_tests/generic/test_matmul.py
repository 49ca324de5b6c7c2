import numpy as np

from runtime_tests.generic.placing import computed
from runtime_tests.support.checks import raises, same, sample
from runtime_tests.support.harness import Runtime


def test_products_equal_numpys(runtime: Runtime, device: str) -> None:
    shapes = [((1, 1), (1, 1)), ((2, 3), (3, 4)), ((65, 129), (129, 33)), ((3, 2, 5), (3, 5, 4))]
    for dtype in (np.float32, np.float64):
        for left_shape, right_shape in shapes:
            left, right = sample(*left_shape, dtype=dtype), sample(*right_shape, dtype=dtype, seed=1)
            product = computed(runtime, device, runtime.matmul, left, right)
            same(product, left @ right, f"the product of {left_shape} and {right_shape}")


def test_an_empty_inner_dimension_gives_zeros(runtime: Runtime, device: str) -> None:
    same(computed(runtime, device, runtime.matmul, sample(2, 0), sample(0, 3)), np.zeros((2, 3), np.float32))


def test_shapes_that_do_not_fit_are_refused(runtime: Runtime, device: str) -> None:
    with raises(runtime.ERRORS):
        computed(runtime, device, runtime.matmul, sample(2, 3), sample(2, 3))
    square = sample(2, 2)
    same(computed(runtime, device, runtime.matmul, square, square), square @ square, "the next product")
