"""Reads printed values, and says how far one is from another.

`jit: Tensor([1., nan], shape=(2,), dtype=float32)` has the label `jit`, the elements 1 and nan, a shape and a dtype.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.reports.shapes import open_brackets

NOISE = "\0"  # stands for a token that differs between trials of one build
REFORMATTED = 1e-18  # the gap between two spellings of one value
LAST_DIGITS = 1e-5  # what another CPU or library changes in a 32-bit float

Tokens = tuple[str, ...]

_MOST_LINES_OF_AN_ARRAY = 60
_MOST_TOKENS = 2000
_UNSIGNED = r"(?:(?:\d{1,300}\.?\d{0,300}|\.\d{1,300})(?:e[-+]?\d{1,3})?|(?i:nan|inf)(?=j?\b))"
_TOKEN = re.compile(rf"(?P<number>(?:(?<![\w)\].])-|-(?={_UNSIGNED}j))?{_UNSIGNED})|\w+|\S", re.ASCII)
_NO_VALUE = re.compile(r"\x1b\[[\d;]*m| at 0x[0-9a-f]+|\b0x[0-9a-f]{6,}|^\s*Out ?\[\d+\]:")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(?:float|u?int|complex|str_)\d*\(([^()]{0,80})\)|(True|False)_)")
_STRING = re.compile(r"""(?<!\w)(['"])(.{0,300}?)\1""")
_CLOCK = re.compile(r"(?<=\d\d):\d\d")
_NUMBER = re.compile(r"-?(?:\d|nan$|inf$)")
_ONE_SPELLING = str.maketrans({NOISE: None, '"': "'", "\N{DOT OPERATOR}": "*", "\N{MINUS SIGN}": "-"})
_TRUTHS = frozenset({"True", "False", "None"})
_ARRAY = re.compile(
    r"(?i)tf|np|jnp|numpy|torch|size|\w*(tensor|array|matrix)(shape)?|(b?float|u?int|complex)\d+"
)
_DTYPE = re.compile(r"(?i)(b?float|u?int|complex)\d+|bool|object")
_ATTRIBUTES = frozenset({"shape", "dtype", "device", "grad_fn", "requires_grad", "weak_type"})
_LOG_LINE = re.compile(
    r"""^\s*(\d{4}-\d\d-\d\d[ T]\d\d:\S+ (?!\s*(\W|NaN|NaT|\d|$))|[IWEF]\d{4} |File "|WARNING|INFO|\$ |Epoch \d+/\d)"""
    r"|^\s*\d{4}-\d\d-\d\d.*\b(INFO|WARNING|ERROR|DEBUG)\b|\w+Warning: |━|\[=+>?\.*\]"
    r"|^\s*\S+\.(c|cc|cpp|cu|h):\d+\s*$"  # a place in native code, under the log line that it belongs to
)


@dataclass(frozen=True)
class Value:
    text: str
    tokens: Tokens  # numbers in one spelling, so that `1.` is `1.0`, and not `1`

    @cached_property
    def label(self) -> Tokens:
        """The words before a colon, or before the first number or bracket."""
        head = next((at for at, token in enumerate(self.tokens) if token in "([{<"), len(self.tokens))
        if _CLOCK.search(self.text):  # its colons end no label
            head = min(head, len(read_value(_CLOCK.split(self.text)[0]).tokens))
        if marks := [
            at for at, token in enumerate(self.tokens[: min(head, len(self.tokens) - 1)]) if token in ":="
        ]:
            return self.tokens[: marks[-1] + 1]
        for at, token in enumerate(self.tokens):
            called = self.tokens[at + 1 : at + 2] in {("(",), (".",)} and _ARRAY.fullmatch(token)
            if called or token in "([{<" or token == NOISE or is_element(token):
                return self.tokens[:at] if token != "(" or " (" in self.text else ()
            if not token.isidentifier():
                break
        return ()

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(token.lower() for token in self.label if token.isidentifier())

    @cached_property
    def body(self) -> Tokens:
        return self.tokens[len(self.label) :]

    @cached_property
    def array(self) -> tuple[Tokens, dict[str, Tokens]] | None:
        """The elements in their square brackets, and the shape and dtype. None if it holds other words."""
        elements: list[str] = []
        attributes: dict[str, Tokens] = {}
        at, body = 0, self.body
        while at < len(body):
            token, at = body[at], at + 1
            if token in _ATTRIBUTES and body[at : at + 1] == ("=",):
                end = _end_of_item(body, at + 1)
                said = tuple(one for one in body[at + 1 : end] if one not in "(),.'")
                attributes[token], at = said if token == "shape" else said[-1:], end
            elif is_element(token) or token in {"[", "]", NOISE}:
                elements.append(token)
            elif token not in "(),.<>:=+j'" and not _ARRAY.fullmatch(token):
                return None
        return (tuple(elements), attributes) if elements else None

    @cached_property
    def elements(self) -> Tokens:
        """Its numbers and truth values, without those of a shape."""
        return tuple(filter(is_element, self.array[0] if self.array else self.body))

    @cached_property
    def sorted_body(self) -> Tokens:
        """With the items between braces in order."""
        return _in_order(self.body) if "{" in self.body else self.body

    @cached_property
    def sort(self) -> Tokens:
        """The same for two values of which one could stand in the other's place."""
        if self.array:
            steady = tuple(token for token in self.array[0] if token != NOISE) or self.array[0]
            return ("array",) if "[" in steady or len(steady) > 1 else _kinds(steady)
        return _kinds(self.body)


def read_value(text: str) -> Value:
    plain = _NUMPY_SCALAR.sub(lambda found: found[1] or found[2] or "", _NO_VALUE.sub(" ", text))
    found = zip(range(_MOST_TOKENS), _TOKEN.finditer(plain.translate(_ONE_SPELLING)), strict=False)
    return Value(text, tuple(_spelled(token[0]) if token["number"] else token[0] for _, token in found))


def values_in(lines: Sequence[str]) -> Iterator[tuple[int, Value]]:
    """What each `print` gave, after its position: a line, or the lines of one array. Log lines are left out."""
    kept = [
        (at, line[:2000])
        for at, line in enumerate(lines)
        if line.strip() and not _LOG_LINE.search(line[:300])
    ]
    depths = [open_brackets(line) for _, line in kept]
    at = 0
    while at < len(kept):
        end, depth = at + 1, depths[at]
        while depth > 0 and end < min(len(kept), at + _MOST_LINES_OF_AN_ARRAY):
            end, depth = end + 1, depth + depths[end]
        end = end if depth <= 0 else at + 1  # a bracket that never closes joins nothing
        if (value := read_value("\n".join(line for _, line in kept[at:end]))).tokens:
            yield kept[at][0], value
        at = end


def is_element(token: str) -> bool:
    return token in _TRUTHS or bool(_NUMBER.match(token))


def is_special(token: str) -> bool:
    """A value that chance does not give."""
    return token.lstrip("-") in {"nan", "inf", "False", "None"}


def gap(quote: Value, seen: Value, *, loosely: bool = False) -> float:
    """0 for the same text, `REFORMATTED` for the same value, the relative difference of near ones, or infinity.

    A sentence quotes `loosely`: without the label, and with commas of its own.
    """
    if (exact := _token_gap(quote.tokens, seen.tokens)) < math.inf:
        return exact
    is_a_string = seen.tokens[0:1] == seen.tokens[-1:] == ("'",)
    if is_a_string and seen.tokens[1:-1] == quote.tokens:  # as it is printed
        return REFORMATTED
    if not loosely and quote.words and seen.words and quote.words.isdisjoint(seen.words):
        return math.inf
    if (same_items := _token_gap(quote.sorted_body, seen.sorted_body)) < math.inf:
        return same_items + REFORMATTED
    if not (quote.array and seen.array):
        return math.inf
    (ours, our_attributes), (theirs, their_attributes) = quote.array, seen.array
    if any(
        their_attributes.get(name, said) != said for name, said in our_attributes.items() if name != "device"
    ):
        return math.inf
    if not loosely and _wrapping(quote) == _wrapping(seen):  # then a comma or a bracket is a real difference
        return math.inf
    if loosely and "[" not in ours:
        theirs = tuple(token for token in theirs if token not in "[]")
    return _token_gap(ours, theirs) + 2 * REFORMATTED


def holds(whole: Value, part: Value) -> bool:
    """Whether one value is spelled out inside another, as a dtype, a shape or an element is."""
    return _is_within(part.body, whole.body, ",'")


def has_the_words(seen: Value, typed: Value) -> bool:
    """Whether it has what `gap` passes over: the word in "an 8-hour day", and the spaces in a string."""
    if typed.words and not (
        _is_within(typed.label, seen.label[-len(typed.label) - 1 :], ":=")
        or _is_within((*typed.label, *typed.body[:1]), seen.tokens, ":=")
    ):
        return False
    wanted, strings = ([inner for _, inner in _STRING.findall(one.text)] for one in (typed, seen))
    return bool(typed.array) or all(inner in (strings or seen.text) for inner in wanted)


def _is_within(part: Tokens, whole: Tokens, ignored: str) -> bool:
    mine, theirs = (tuple(token for token in tokens if token not in ignored) for tokens in (part, whole))
    starts = range(len(theirs) - len(mine) + 1) if mine and NOISE not in mine else ()
    return any(
        NOISE not in (span := theirs[at : at + len(mine)]) and _token_gap(mine, span) <= REFORMATTED
        for at in starts
    )


def spells_out(seen: Value, stated: Value) -> bool:
    """Whether it is the typed value. `4` is met by `4.0`, and `0.333` by a third, but `4.0` not by `4`."""
    if NOISE in (seen.array[0] if seen.array else seen.body) or not has_the_words(seen, stated):
        return False
    if seen.array and stated.array:
        pairs = zip(stated.elements, seen.elements, strict=False)
        is_near = gap(stated, seen, loosely=True) < math.inf
        return is_near and all(b in (a, f"{a}.0") or _rounds_to(a, b) for a, b in pairs)
    if stated.array:
        has_numbers = all(one in seen.tokens or f"{one}.0" in seen.tokens for one in stated.elements)
        return has_numbers and holds(seen, stated)
    return stated.sorted_body == seen.sorted_body or _has_the_text(seen, stated)


def _has_the_text(seen: Value, stated: Value) -> bool:
    """Whether it stands there letter for letter, and not as a piece of a longer word, path or version."""
    whole, text = (one.text.translate(_ONE_SPELLING) for one in (seen, stated))
    text = text[1:-1] if _STRING.fullmatch(text) else text
    return bool(re.search(rf"(?<![^\s'(\[{{=]){re.escape(text)}(?=[')\]}}]|[.,:;]?(?:\s|$))", whole))


def distance(one: Value, other: Value) -> float:
    """The largest relative difference between their elements."""
    if len(one.elements) != len(other.elements):
        return math.inf
    return max(map(number_gap, one.elements, other.elements), default=0)


def number_gap(a: str, b: str) -> float:
    """Whole numbers, and the sign of zero, are exact."""
    if a == b or NOISE in (a, b):
        return 0
    if not (_NUMBER.match(a) and _NUMBER.match(b)) or (a.lstrip("-").isdigit() and b.lstrip("-").isdigit()):
        return math.inf
    x, y = float(a), float(b)
    if x == y:
        return REFORMATTED if a.startswith("-") == b.startswith("-") else math.inf
    return abs(x - y) / max(abs(x), abs(y)) if math.isfinite(x + y) else math.inf


def _token_gap(quoted: Tokens, seen: Tokens) -> float:
    largest = 0.0 if len(quoted) == len(seen) else math.inf
    for a, b in zip(quoted, seen, strict=False) if not largest else ():
        if (one := number_gap(a, b)) > LAST_DIGITS:
            if one == math.inf or not (_rounds_to(a, b) or _rounds_to(b, a)):
                return math.inf
            one = LAST_DIGITS
        largest = max(largest, one)
    return largest


def _rounds_to(short: str, long: str) -> bool:
    """A number as short as `13.` or `0.25` is exact."""
    places = len(short.partition(".")[2])
    return places > 2 and "e" not in short and round(float(long), places) == float(short)


def _spelled(number: str) -> str:
    return number if number.lstrip("-").isdigit() else repr(float(number))


def _kinds(tokens: Tokens) -> Tokens:
    def kind(token: str) -> str:
        if is_element(token):
            return "truth" if token in _TRUTHS else "number"
        return "dtype" if _DTYPE.fullmatch(token) else "word" if token.isidentifier() else token

    return tuple(map(kind, tokens))


def _wrapping(value: Value) -> list[str]:
    return [token for token in value.body if token.isidentifier() and not is_element(token)]


def _end_of_item(tokens: Tokens, start: int) -> int:
    """Where the next comma or closing bracket of this level is."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in "([{<") - (tokens[at] in ")]}>")
        if depth < 0 or (depth == 0 and tokens[at] == ","):
            return at
    return len(tokens)


def _in_order(tokens: Tokens) -> Tokens:
    start = tokens.index("{") + 1
    items: list[Tokens] = []
    at = start
    while (end := _end_of_item(tokens, at)) < len(tokens) and tokens[end] == ",":
        items, at = [*items, tokens[at:end]], end + 1
    ordered = sorted([*items, tokens[at:end]])
    return (*tokens[:start], *(token for item in ordered for token in (*item, ",")), *tokens[end:])
