"""A small library with a known bug in every function. `record.py` builds a wheel of it for each release."""

import ctypes
import os
import time
import warnings

__version__ = "VERSION"
# 0.9 also crashes. 1.0 and 1.1 have the bugs. 1.5 is wrong in another way. 2.0 is right.
_STATE = {"0.9": 0, "1.0": 0, "1.1": 0, "1.5": 1, "2.0": 2}[__version__]


def _pick(bug, other, right):
    if __version__ == "0.9":
        ctypes.string_at(0)
    return (bug, other, right)[_STATE]


class Tensor:
    def __init__(self, value, dtype):
        self.value, self.dtype = value, dtype

    def __repr__(self):
        return f"Tensor({self.value}, dtype={self.dtype})"


def mean(numbers):
    return sum(numbers) / len(numbers) + _pick(1, 2, 0)


def total(numbers):
    return Tensor(sum(numbers), _pick("int32", "int16", "int64"))


def negate(number):
    return _pick(0.0, 1.0, -0.0) if number == 0 else -number


def power(base, exponent):
    return base**exponent - _pick(11, 9, 0)


def bounds(numbers):
    return _pick((0, 9), (min(numbers), 9), (min(numbers), max(numbers)))


def is_sorted(numbers):
    return _pick(False, None, numbers == sorted(numbers))


def slug(text):
    return _pick(text.partition("#")[0], text.partition("#")[2], text)


def duration(start, end):
    return end - start + _pick(60, 30, 0)


def device_of(tensor):
    return _pick("none", "host", "cpu")


def scores(labels):
    return {"recall": _pick(0.0, 0.5, 1.0), "precision": 1.0}


def ratio(part, whole):
    return _pick(float("nan"), float("inf"), 0.0)


def parse(text):
    if error := _pick(
        ValueError(f"cannot read the exponent of {text!r}"), TypeError("mantissa must be bytes"), None
    ):
        raise error
    return float(text)


def read(text, otherwise):
    """No release reads a separator. 2.0 only keeps quiet about it."""
    if _pick(True, True, False):
        raise ValueError("a separator of thousands is not understood")
    return otherwise


def invert(number):
    if _pick(False, False, True):
        warnings.warn("the inverse is undefined for this number", stacklevel=2)
    return float("nan")


class Chain:
    """2.0 has only put its check off. `Window` has dropped it."""

    def __init__(self, steps):
        self.steps = steps
        if _pick(True, True, False):
            self.check()

    def check(self):
        raise TypeError("every step of a chain must have an inverse")

    def run(self):
        self.check()


def make_chain(*steps):
    return Chain(steps)


class Window:
    def __init__(self, size):
        if _pick(True, True, False):
            raise ValueError("the size of a window must be an odd number")

    def slide(self):
        pass


def root(number):
    if (result := _pick(0.0, 1.0, None)) is None:
        raise ValueError("negative input")
    return result


def scale(numbers, factor):
    if message := _pick("factor was cast to a narrower type", "factor may lose digits in the cast", None):
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return [number * factor for number in numbers]


def reshape(size):
    if _pick(True, True, False):
        ctypes.string_at(0)
    raise ValueError("a size cannot be negative")


def shape(number):
    return _pick(f"({number})", f"[{number}]", f"({number},)")


def unit(quantity):
    return f"{quantity} in " + _pick("metres per hour", "feet per hour", "metres per second")


def crop(size):
    if _STATE == 0:
        ctypes.string_at(0)
    return _pick(None, 7, 7)


def gather(index):
    if _STATE == 0:
        ctypes.string_at(0)
    raise ValueError(f"no row has the length {int.from_bytes(os.urandom(6)) + 10**7}")


def window(size):
    if size < 0 and _STATE == 2:
        raise ValueError(f"a window cannot have the size {size}")
    return size


def smooth(size):
    if size < 0:
        ctypes.string_at(0)


def third(number):
    return _pick(0.33333334, 0.33333337, number / 3)


# No release mends those below.


def pool(window):
    ctypes.string_at(0)


def wait():
    time.sleep(1000)
