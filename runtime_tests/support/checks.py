"""Assertions that say what they saw, since there is no pytest in the sandbox to say it for them."""

from __future__ import annotations

import re
import time
from contextlib import contextmanager
from typing import Any, Callable, Iterator

import numpy as np


def equal(actual: object, expected: object, what: str = "the result") -> None:
    if actual != expected:
        raise AssertionError(f"{what} is {actual!r}, not {expected!r}")


def same(actual: Any, expected: Any, what: str = "the result", tolerance: float = 0) -> None:
    """The shape and the values. If `expected` is an array, the dtype too."""
    actual = np.asarray(actual)
    if isinstance(expected, np.ndarray):
        equal(actual.dtype, expected.dtype, f"the dtype of {what}")
    expected = np.asarray(expected)
    equal(actual.shape, expected.shape, f"the shape of {what}")
    right = np.isclose(actual, expected, tolerance, tolerance) if tolerance else actual == expected
    if not np.all(right):
        place = tuple(int(index) for index in np.argwhere(~np.asarray(right))[0])
        raise AssertionError(f"wrong value: {what} holds {actual[place]} at {place}, not {expected[place]}")


@contextmanager
def raises(kinds: type[Exception] | tuple[type[Exception], ...], pattern: str = "") -> Iterator[None]:
    try:
        yield
    except kinds as error:
        if not re.search(pattern, str(error)):
            raise AssertionError(f"the error does not match {pattern!r}: {error}") from error
    else:
        raise AssertionError("bad input was accepted without an error")


def eventually(read: Callable[[], object], expected: object, what: str) -> None:
    """For what another of the runtime's threads does, such as dropping the last reference to a buffer."""
    deadline = time.monotonic() + 10
    while read() != expected and time.monotonic() < deadline:
        time.sleep(0.005)
    equal(read(), expected, what)


def sample(*shape: int, dtype: Any = np.float32, seed: int = 0) -> Any:
    """Quarters between -2 and 2, whose sums and products are exact in any order."""
    return np.asarray(np.random.RandomState(seed).randint(-8, 9, shape) / 4, dtype)
