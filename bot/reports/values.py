"""Reads printed values, apart from how they are formatted.

`jit: Tensor([1., nan], shape=(2,), dtype=float32)` has the label `jit`, the values 1 and nan, and the shape (2,).
Addresses, times, versions and the digits inside names are no values.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

_MOST_LINES_OF_AN_ARRAY = 60
_MOST_VALUES = 2000
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf"
_VALUE = re.compile(
    rf"(?:(?<![\w.])[-+]?|(?<=[\d.nf])[-+](?=(?:{_NUMBER})j))(?:{_NUMBER})(?=j?\b|(?<=\.))(?!\.\d)|\b(?:true|false|none)\b",
    re.IGNORECASE,
)
_NO_VALUES = re.compile(
    r"\b0x[0-9a-f]+|\bv?\d+\.\d+\.\d[\w.+-]*|(?<=[A-Za-z]):\d+(?=['\"/])|\b\d\d?:\d\d:\d\d[.\d]*|\bOut ?\[\d+\]:"
    r"|\x1b\[\d*m|\b(?:epoch|step) \d+/\d+"
    r"|(?:dtype|device|grad_fn|requires_grad|weak_type|name)=[^,)]*|\b\w+\.(?=[\w.]{1,40}[(:])(?<!\d\.)",
    re.IGNORECASE,
)
_MAY_HOLD_A_VALUE = re.compile(r"(?i)[\d\[(]|nan|inf|true|false|none")  # a quick sieve
_SHAPE = re.compile(r"\bshape ?= ?\(([^()]{0,100})\)")
_WORD = re.compile(r"[^\W\d_][\w]*")
_CONTAINERS = frozenset({"tensor", "eagertensor", "array", "devicearray", "j", "b", "size", "tensorshape"})
_CONTAINER = re.compile(r"\bnumpy=|\b(?:b?float|u?int|complex|bool)\d*_?(?=\()")
_LOG_LINE = re.compile(r"^\s*(\d{4}-\d\d-\d\d |[IWEF]\d{4} |File \"|WARNING|INFO|\$ |>>> )|\w+Warning: ")
_TIMING = re.compile(r"\b(took|elapsed|seconds?|secs?|time|ETA)\b|\d ?[mµun]?s\b", re.IGNORECASE)


@dataclass(frozen=True)
class Printed:
    """What one `print` gave: a line, or the lines of one array."""

    text: str
    label: tuple[str, ...]  # its words, in lower case
    values: tuple[str, ...]  # as they were spelt
    shapes: tuple[str, ...]

    @property
    def has_values(self) -> bool:
        return bool(self.values or self.shapes or "[]" in self.text)


def read_printed(text: str) -> Printed:
    rest = _NO_VALUES.sub(" ", text)
    shapes = tuple(shape.replace(" ", "").rstrip(",") for shape in _SHAPE.findall(rest))
    rest = _CONTAINER.sub(" ", _SHAPE.sub(" ", rest))
    values = tuple(value.lower().lstrip("+") for value in _VALUE.findall(rest)[:_MOST_VALUES])
    words = (word.lower() for word in _WORD.findall(_VALUE.sub(" ", rest)))
    return Printed(text, tuple(word for word in words if word not in _CONTAINERS), values, shapes)


def values_in(text: str) -> tuple[str, ...]:
    return read_printed(text).values


def is_only_values(text: str, *, labelled: bool = False) -> bool:
    """Whether a line is output and no sentence. `labelled` allows one word beside the values."""
    if len(text) > 1000 or (len(text.split(None, 3)) > 3 and not re.search(r"[\[(]", text)):
        return False
    if not _MAY_HOLD_A_VALUE.search(text):
        return False
    printed = read_printed(text)
    return printed.has_values and len(printed.label) <= labelled


def printed_in(output: str) -> list[Printed]:
    """Without log lines and timings."""
    texts = (text for text in _joined(output) if not _LOG_LINE.search(text) and not _TIMING.search(text))
    return [printed for printed in map(read_printed, texts) if printed.label or printed.has_values]


def _joined(output: str) -> Iterator[str]:
    lines = [line[:2000] for line in output.splitlines() if line.strip() and not _LOG_LINE.search(line)]
    depths = [sum(map(line.count, "([")) - sum(map(line.count, ")]")) for line in lines]
    at = 0
    while at < len(lines):
        end, depth = at + 1, depths[at]
        while depth > 0 and end < min(len(lines), at + _MOST_LINES_OF_AN_ARRAY):
            end, depth = end + 1, depth + depths[end]
        end = end if depth <= 0 else at + 1  # a bracket that never closes joins nothing
        yield "\n".join(lines[at:end])
        at = end


def distance(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    """The largest relative difference, beyond what rounding to the printed digits explains."""
    if len(one) != len(other):
        return math.inf
    return max((_distance(a, b) for a, b in zip(one, other, strict=True)), default=0)


def _distance(a: str, b: str) -> float:
    if a.removeprefix("-") == b.removeprefix("-") == "nan" or a == b:
        return 0
    try:
        x, y = float(a), float(b)
    except ValueError:  # true, false or none
        return math.inf
    if x == y:
        return 0
    if not math.isfinite(x + y):
        return math.inf
    return 0 if abs(x - y) <= max(_rounding(a), _rounding(b)) else abs(x - y) / max(abs(x), abs(y))


def _rounding(number: str) -> float:
    """Half of the last digit. A number as short as `13.` or `0.25` is exact."""
    digits, _, exponent = number.partition("e")
    places = len(digits.partition(".")[2])
    return 0.5 * float(f"1e{int(exponent[:4] or 0) - places}") if places > 2 else 0
