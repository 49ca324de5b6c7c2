"""All that a report shows: blocks, inline code, numbers in sentences, and comments in the script.

The runs tell what the reporter got from what they wished for. The few English words here only give a quote a
*lean*, which breaks a tie where the reported release was not run, and otherwise can only withhold a verdict.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from bot.claims.errors import WARNING, warnings_in
from bot.claims.script import Script
from bot.claims.values import Value, is_special, read_value, values_in
from bot.reports.labels import any_name_of
from bot.reports.model import Line, Report
from bot.reports.outcomes import says_it_fails

_LONGEST_LINE = 1000
_MOST_BLOCKS, _MOST_LINES, _MOST_MENTIONS, _MOST_ERRORS, _LINES_OF_A_MESSAGE = 30, 300, 300, 50, 25
_TYPE = r"(?P<type>[A-Z]\w{0,60}(?:Error|Exception)|StopIteration)"
_NAMED = re.compile(rf"\b{_TYPE}\b(?:`?: *(?P<message>[^`]*))?")
# A traceback's last line, perhaps after a test runner's mark or a logger's prefix. Some types end in no such word.
_RAISED = re.compile(
    rf"(?:^[\sE>]{{0,20}}|\] |: |\b)(?:\w+\.){{0,10}}{_TYPE}(?::\s*(?P<message>.*)|\s*$)"
    r"|^(?:\w+\.){2,10}(?P<other>[A-Z]\w+): (?P<text>.*)"
)
_ENDS_A_MESSAGE = re.compile(
    r"Traceback \(|^During handling|^The above exception|^\d{4}-\d\d-\d\d |^\s*(>>>|\$) "
)
_MENTION = re.compile(
    r"`+(?P<code>[^`]{1,500})`+|(?P<bracketed>(?:[A-Za-z][\w.]{0,30})?[(\[][-+\w\s.,=()\[\]]{0,300}[)\]])"
    r"|(?<![\w.#/-])(?P<bare>-?\d{1,40}(?:\.\d{0,40})?(?:e-?\d+)?j?(?!\w|\.?\d)|(?i:-?nan|-?inf)\b|True\b|False\b|None\b"
    r"|(?:b?float|u?int|complex)\d+\b)"
)
_WISH = (
    r"(?<!not )(?<!n't )(?:should(?!n't| not)|ought|supposed to|(?<!un)(?<!as )expect\w*)"
    r"|(?<!in)correct|desired|want(?:ed)?|would like|better to"
    r"|could (?:just |also )?(?:return|give|provide|print|raise)"
)
_OUTPUT = r"prints?|printed|gives?|returns?|returned|outputs?|logs?|results?|raises|throws"
_TURNS = (
    rf"(?P<wished>{_WISH})|(?P<got>actual|(?:what|actually) happen\w+|got|(?:i|we) get|observed|wrong|incorrect)"
    rf"|(?P<output>{_OUTPUT})|(?P<other>instead of|rather than)|(?P<plain>but|however|whereas|while|instead)"
)
_IS_WISHED = re.compile(r"`* ?(?:(?:is|was|would be) (?:the )?|\()(?:expected|correct|right)\b(?!:)")
_SYSTEMS = "ubuntu|debian|fedora|centos|macos|windows|android|ios"
_RELEASE = r"(?<![\d.])(\d{1,4}\.\d{1,3})(?!\d)"
_HAS_CHANGED = re.compile(
    r"(?i)\bregress|\b(?:no longer|used to)\b|\b(?:since|change[sd] in) (?:\w+ )?v?\d+\.\d"
)
_LIST_MARK = re.compile(r"^\s*(?:[-*>] |\*\*|\d\d?[.)] (?=[^\W\d]|`))")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+(?=[A-Z`])")


class Lean(IntEnum):
    WISHED = -1  # "should be 4", or "NumPy gives 4"
    PLAIN = 0
    OUTPUT = 1  # "it prints 5", which is said of a working variant too
    GOT = 2  # "I get 5"


@dataclass(frozen=True, eq=False)
class Quote:
    value: Value
    lean: Lean
    pasted: bool = False  # a whole line of a block
    bare: bool = False  # a number or a word in a sentence, which may be about anything
    beside: int = 0  # for a comment, the line of the statement that it is on or next to


@dataclass(frozen=True)
class QuotedError:
    type: str
    message: str  # empty where the report only names the type
    lean: Lean
    pasted: bool


def is_pasted_output(quote: Quote | QuotedError) -> bool:
    """Whether it stands in a block, and not as a wish."""
    return quote.pasted and quote.lean is not Lean.WISHED


@dataclass
class Block:
    quotes: list[Quote]
    lines: list[str]
    ends_badly: list[QuotedError] = field(default_factory=list)  # errors that follow its values


@dataclass
class Quotes:
    blocks: list[Block] = field(default_factory=list)
    mentions: list[Quote] = field(default_factory=list)
    errors: list[QuotedError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def values(self) -> list[Quote]:
        return [*(quote for block in self.blocks for quote in block.quotes), *self.mentions]

    @property
    def outputs(self) -> list[Block]:
        """The blocks that are no wish."""
        return [block for block in self.blocks if block.quotes[0].lean is not Lean.WISHED]


def read_quotes(report: Report, script: Script) -> Quotes:
    reader = _Reader(script, report.title_and_prose)
    fences, told, code = report.fence_lines, set(report.prose.splitlines()), set(script.source.split())
    lines: list[str] = []
    lean, previous = Lean.PLAIN, Line(0, "", "title")
    for line in report.lines:
        text = line.text[:_LONGEST_LINE]
        # Output in a Python fence is taken for code, though it is no part of the script.
        is_output = line.part == "log" or (line.part == "script" and not code.issuperset(text.split()))
        fenced_off = not fences.isdisjoint(range(previous.number + 1, line.number))
        if lines and (fenced_off or line.heading != previous.heading or line.part == "prose"):
            reader.take_block(lines, lean)
            lines, lean = [], reader.lean_of(previous.heading)
        lean = lean if line.heading == previous.heading else reader.lean_of(line.heading)
        if is_output and not text.lstrip().startswith((">>>", "In [", "... ", "...:", "#")):
            lines.append(text)
        elif line.part == "script" and not lines:
            # What follows a prompt is what its statement gave, unless the whole transcript is a wish.
            is_typed = text.lstrip().startswith((">>>", "In ["))
            lean = Lean.PLAIN if not is_typed else lean if lean is Lean.WISHED else Lean.OUTPUT
        elif line.part == "title" or text in told:  # and not a form's short answer, such as a version
            # Under "Actual", sentences tell of inputs too. A lone value is the result.
            follows_heading = line.heading and (lean is Lean.WISHED or re.fullmatch(r"`[^`]+`\.?", text))
            lean = reader.take_words(text, lean if follows_heading else Lean.PLAIN)
            lean = Lean.PLAIN if line.part == "title" else lean  # which introduces no block
        previous = line
    reader.take_block(lines, lean)
    for text in script.lone_strings:
        reader.take_block(text.strip().splitlines(), Lean.PLAIN)
    for beside, text in script.comments:
        reader.take_words(text[:_LONGEST_LINE], Lean.PLAIN, beside)
    found = reader.found
    found.errors = list(dict.fromkeys(found.errors))[-_MOST_ERRORS:]
    return found


class _Reader:
    def __init__(self, script: Script, words: str) -> None:
        self._script, self._profile, self.found = script, script.profile, Quotes()
        references = "|".join(map(re.escape, sorted(script.profile.references)))
        self._turn = re.compile(
            rf"(?i)\b(?:(?P<reference>(?:{references})(?:'s \w+| (?:\w+ )?(?:{_OUTPUT})))|{_TURNS})\b"
        )
        names = f"version|release|{any_name_of(script.profile)}"
        self._before_a_version = re.compile(rf"(?i)\b(?:(?:{names}|python)\W{{0,4}}|(?:{_SYSTEMS}) )$")
        self._release = re.compile(rf"(?i)\b(?:{names}) +v?{_RELEASE}")
        self._releases = _releases(re.compile(_RELEASE), words) if _HAS_CHANGED.search(words) else []

    def is_of_the_past(self, sentence: str) -> bool:
        """Whether it tells what an older release did, in a report on how a later one has changed that."""
        named = max(_releases(self._release, sentence), default=None)
        is_older = named and any(one[0] == named[0] and one > named for one in self._releases)
        return bool(is_older) and not says_it_fails(sentence) and self.lean_of(sentence) is not Lean.GOT

    def lean_of(self, words: str, lean: Lean = Lean.PLAIN) -> Lean:
        """The lean of what follows these words."""
        for turn in self._turn.finditer(words):
            if turn.lastgroup == "other":  # "it gives 5 instead of 4", and "it should give 4 instead of 5"
                lean = Lean.GOT if lean is Lean.WISHED else Lean.WISHED
            elif turn.lastgroup != "output":
                lean = {"got": Lean.GOT, "plain": Lean.PLAIN}.get(turn.lastgroup or "", Lean.WISHED)
            elif lean is Lean.PLAIN:
                lean = Lean.OUTPUT
        return lean

    def take_block(self, lines: list[str], lean: Lean) -> None:
        """A line such as "Expected:" starts a new block."""
        lines = lines[-_MOST_LINES:]
        for at, line in enumerate(lines):
            is_label = line.rstrip("* ").endswith(":") and len(line) < 60 and not self._script.says(line)
            if is_label and (turned := self.lean_of(line)) in {Lean.WISHED, Lean.GOT}:
                self.take_block(lines[:at], lean)
                return self.take_block(lines[at + 1 :], turned)
        errors = list(_errors_in(lines, lean))
        self.found.errors += [error for _, error in errors]
        self.found.warnings += warnings_in(lines, self._profile) if lean is not Lean.WISHED else []
        values = list(values_in(lines))
        quotes = [Quote(value, self._lean_of_label(value, lean), pasted=True) for _, value in values]
        if quotes and len(self.found.blocks) < _MOST_BLOCKS:
            first = next((at for at, value in values if value.array), 0)
            self.found.blocks.append(Block(quotes, lines, [error for at, error in errors if at >= first]))
        return None

    def take_words(self, text: str, opening: Lean, beside: int = 0) -> Lean:
        """Takes the quotes of a line of prose or a comment. Returns the lean of a block that follows it."""
        self.found.warnings += [one.partition("`")[0] for one in warnings_in([text], self._profile)]
        text = _LIST_MARK.sub("", text)
        whole = read_value(text.rstrip("*").partition(" #")[0] if beside else text.rstrip("*"))
        is_a_version = whole.array and re.search(r"\d\.\d+\.\d", text)  # as in "numpy 1.19.5"
        if not is_a_version and (whole.array or len(whole.tokens) > (not beside)):  # output with no fence
            self._mention(
                Quote(whole, self._lean_of_label(whole, opening), bare=not whole.array, beside=beside)
            )
        lean = opening
        for sentence in _SENTENCE_END.split(text):
            opening = Lean.WISHED if self.is_of_the_past(sentence) else opening
            for found in _NAMED.finditer(sentence):
                said = self.lean_of(sentence[: found.start()], opening)
                self.found.errors.append(
                    QuotedError(found["type"], (found["message"] or "").strip(), said, False)
                )
            lean, start = opening, 0
            for found, value in _mentions_in(sentence):
                between = sentence[start : found.start()]
                # A wish reaches to its value, as in "instead of 4 it prints 5".
                is_over = start and self.lean_of(between) is Lean.OUTPUT and value.elements
                lean = self.lean_of(between, Lean.PLAIN if is_over else lean)
                said = Lean.WISHED if _IS_WISHED.match(sentence, found.end()) else lean
                if not self._before_a_version.search(between[-40:]):
                    is_labelled = between.endswith(": ") and len(sentence) - found.end() < 2
                    self._mention(Quote(value, said, bare=not found["code"], beside=beside), is_labelled)
                start = found.end()
            lean = self.lean_of(sentence[start:], lean)
        return lean

    def _lean_of_label(self, value: Value, otherwise: Lean) -> Lean:
        is_reference = not value.words.isdisjoint(self._profile.references)
        said = Lean.WISHED if is_reference else self.lean_of(" ".join(value.label))
        return said if said in {Lean.WISHED, Lean.GOT} else otherwise

    def _mention(self, quote: Quote, is_labelled: bool = False) -> None:
        """A sentence that repeats a piece of the script, such as an input, quotes no result."""
        is_plain = quote.lean is Lean.PLAIN and not (
            is_labelled or quote.beside or any(map(is_special, quote.value.tokens))
        )
        if len(self.found.mentions) < _MOST_MENTIONS and not (is_plain and self._script.spells(quote.value)):
            self.found.mentions.append(quote)


def _releases(pattern: re.Pattern[str], text: str) -> list[tuple[int, ...]]:
    return [tuple(map(int, found.split("."))) for found in pattern.findall(text)[:50]]


def _mentions_in(sentence: str) -> Iterator[tuple[re.Match[str], Value]]:
    at = 0
    while found := _MENTION.search(sentence, at):
        value = read_value(found["bare"].rstrip(".") if found["bare"] else found[found.lastgroup or 0])
        if found["bracketed"] and not value.array:  # words in brackets, which may hold values
            at = found.start() + len(re.split(r"[(\[]", found[0])[0]) + 1
        else:
            yield found, value
            at = found.end()


def _errors_in(lines: list[str], lean: Lean) -> Iterator[tuple[int, QuotedError]]:
    for at, line in enumerate(lines):
        if (found := _RAISED.search(line)) and not WARNING.search(line):
            message = [found["message"] or found["text"] or ""]
            for following in lines[at + 1 : at + _LINES_OF_A_MESSAGE]:
                if _ENDS_A_MESSAGE.search(following):
                    break
                message.append(following)
            yield at, QuotedError(found["type"] or found["other"], "\n".join(message).strip(), lean, True)
