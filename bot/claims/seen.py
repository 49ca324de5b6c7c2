"""What one build does with a script, over all its trials. What differs between them is noise, and is left out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from bot.claims.errors import warnings_in
from bot.claims.record import Raised, Record
from bot.claims.script import Script
from bot.claims.values import NOISE, Value, values_in

FRESH_TRIALS_AGAINST_FORKS = 10  # a fault that every second process has is then missed once in 1,000

_MOST_ITEMS = 200
_LARGE_NUMBER = re.compile(r"(?<![\w.])\d{6,}(?![\w.])")


@dataclass(frozen=True, eq=False)
class Item:
    """One value that a statement showed."""

    line: int  # 0 for what native code or another process printed
    turn: int  # how many that statement had shown before
    how: str
    value: Value

    @property
    def place(self) -> tuple[int, int, bool]:
        return self.line, self.turn, self.how == "compared"


class Seen:
    def __init__(self, records: Sequence[Record], script: Script) -> None:
        self.tried, self.script = tuple(records), script
        self.records = _believed(self.tried)

    @cached_property
    def record(self) -> Record:
        """The first with the commonest ending."""
        commonest = Counter(map(ending_of, self.records)).most_common(1)[0][0]
        return next(record for record in self.records if ending_of(record) == commonest)

    @cached_property
    def results(self) -> list[Item]:
        """The items, without those that the script only compared."""
        return [item for item in self.items if item.how != "compared"]

    @cached_property
    def items(self) -> list[Item]:
        alike = (record for record in self.records if ending_of(record) == ending_of(self.record))
        first, *others = ({item.place: item for item in _items_of(record)} for record in alike)
        steady = []
        for place, item in first.items():
            repeats = [other[place].value if place in other else Value("", ()) for other in others]
            is_noise = item.line and self.script.is_about_the_machine(item.line)
            value = Value(item.value.text, (NOISE,)) if is_noise else _steady(item.value, repeats)
            steady.append(Item(item.line, item.turn, item.how, value))
        return steady

    @cached_property
    def by_place(self) -> dict[tuple[int, int, bool], Item]:
        return {item.place: item for item in self.items}

    @cached_property
    def errors(self) -> list[Raised]:
        """Those of any trial, and not the plain exits."""
        found = {error.line_and_type: error for record in self.records[::-1] for error in record.errors}
        return [error for error in found.values() if not self._is_plain_exit(error)]

    @cached_property
    def told_errors(self) -> list[Raised]:
        """Without those that the script handles and says nothing of."""
        outputs = [record.output for record in self.records]

        def is_printed(error: Raised) -> bool:
            return bool(error.message) and any(error.message[:40] in output for output in outputs)

        return [
            error
            for error in self.errors
            if not error.caught or is_printed(error) or self.script.tells_of(error)
        ]

    @cached_property
    def warnings(self) -> list[str]:
        return warnings_in(self.record.output.splitlines(), self.script.profile)

    @property
    def measured(self) -> list[Record]:
        """Those with samples of the heap, the last first: it let go of what the script itself had gathered."""
        return [record for record in reversed(self.records) if record.loops]

    def operands_at(self, line: int) -> list[str]:
        """The values that a check compared."""
        return [item.value.text for item in self.items if item.how == "compared" and item.line == line]

    def reached(self, line: int) -> bool:
        """A script that was too long to follow is taken to have reached what no error kept it from."""
        record = self.record
        if record.reached is None:
            tops = [statement.lineno for statement in self.script.statements_around(line)][:1]
            return (record.finished or record.stopped_early) and not set(tops) & set(record.skipped)
        return any(self.script.same_statement(line, other) for other in record.reached)

    def quotes_garbage(self, error: Raised) -> bool:
        """Whether its message has another large number in each trial, though the script draws none."""
        again = (one for record in self.records for one in record.errors if one.site == error.site)
        numbers = {tuple(_LARGE_NUMBER.findall(one.message)) for one in again}
        return len(numbers) > 1 and not re.search("rand", self.script.code)

    def _is_plain_exit(self, error: Raised) -> bool:
        is_status = error.type == "SystemExit" and error.message in {"", "0", "None", "False"}
        return is_status and not self.script.is_check(error)


def ending_of(record: Record) -> tuple[object, ...]:
    return record.outcome, *sorted({error.line_and_type for error in record.errors})


def _believed(records: tuple[Record, ...]) -> tuple[Record, ...]:
    """Forks all share one import. Where new processes all end in another way than they do, the forks are wrong."""
    fresh = tuple(record for record in records if record.fresh)
    theirs, of_forks = set(map(ending_of, fresh)), {ending_of(one) for one in records if not one.fresh}
    enough = 2 if any(record.crashed for record in fresh) else FRESH_TRIALS_AGAINST_FORKS
    all_differ = len(theirs) == len(of_forks) == 1 and theirs != of_forks
    return fresh if all_differ and len(fresh) >= enough else records


def _items_of(record: Record) -> list[Item]:
    known = {shown.text.strip() for shown in record.shown}
    known |= {line.strip() for error in record.errors for line in error.message.splitlines()}
    # Tracebacks and logs indent what follows their first line, and name a type or a file in it.
    rest = (line for line in record.output.splitlines() if line.strip() not in known)
    native = [
        line for line in rest if not re.match(r"\s\s|\t|Traceback|[\w.]+(Error|Exception|Exit)\b", line)
    ]
    groups = [
        (key, [one.text for one in same]) for key, same in groupby(record.shown, lambda s: (s.line, s.how))
    ]
    turns: Counter[tuple[int, bool]] = Counter()
    items = []
    for (line, how), texts in [*groups, ((0, "printed"), native)]:
        for _, value in values_in([part for text in texts for part in text.splitlines()]):
            if line or value.array:
                items.append(Item(line, turns[line, how == "compared"], how, value))
                turns[line, how == "compared"] += 1
    return items if len(items) <= _MOST_ITEMS else [*items[: _MOST_ITEMS // 2], *items[-_MOST_ITEMS // 2 :]]


def _steady(value: Value, repeats: list[Value]) -> Value:
    if all(
        other.tokens == value.tokens or other.sorted_body == value.sorted_body != value.body
        for other in repeats
    ):
        return value
    if any(len(other.tokens) != len(value.tokens) for other in repeats):
        return Value(value.text, (*value.label, NOISE))
    columns = zip(value.tokens, *(other.tokens for other in repeats), strict=True)
    return Value(value.text, tuple(column[0] if len(set(column)) == 1 else NOISE for column in columns))
