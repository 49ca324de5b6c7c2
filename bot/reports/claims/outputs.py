"""The output that a report quotes as wrong, or as wished for."""

import re
from collections.abc import Iterator, Sequence

from bot.config.profile import Profile
from bot.reports.claims.errors import is_error_line
from bot.reports.claims.model import Quote
from bot.reports.claims.passages import Block, Clause
from bot.reports.values import is_only_values, values_in

_MOST_QUOTES = 40
_MOST_LINES = 300
_RESULT_VERB = (
    r"(?:prints?|printed|outputs?|returns?|returned|gives?|produces?|yields?|gets?|got|results? (?:is|in)|be|"
    r"instead of|rather than|expect\w*|actual|rounds? to)"
)
_MENTIONED = re.compile(
    rf"\b{_RESULT_VERB}\b[ :=]{{1,4}}(?:(?:an?|the|as|is|only|value|output|result|of)[ :]{{1,3}}){{0,3}}"
    r"(?:`+(?P<quoted>[^`]{1,300})`|(?P<bare>\[[^\]]{1,300}\]+|[-+]?(?:nan|inf)\b|true\b|false\b|(?-i:None)\b|-?\d[\d.e+-]*"
    r"(?=\s*(?:$|[,.;)]|on\b|for\b|when\b|instead\b|as\b))))",
    re.IGNORECASE,
)


def outputs_in(
    blocks: Sequence[Block], clauses: Sequence[Clause], profile: Profile, *, after_errors: bool
) -> tuple[Quote, ...]:
    """With `after_errors`, only what follows a quoted error can be the wrong output."""
    pasted = []
    for block in blocks:
        errors = [at for at, line in enumerate(block.lines) if after_errors and is_error_line(line)]
        parts = [(block.lines[: errors[0]], True), (block.lines[errors[-1] + 1 :], False)] if errors else []
        for lines, healthy in parts or [(block.lines, False)]:
            if lines:
                pasted.append(Quote("\n".join(lines[-_MOST_LINES:]), block.wished, healthy=healthy))
    return tuple(dict.fromkeys([*pasted, *_mentioned(clauses, profile)]))[:_MOST_QUOTES]


def _mentioned(clauses: Sequence[Clause], profile: Profile) -> Iterator[Quote]:
    for clause in clauses:
        if clause.beside_print and is_only_values(clause.text.rpartition(": ")[2], labelled=True):
            yield Quote(clause.text.rpartition(": ")[2].strip(" ,"), clause.wished, pasted=False)
            continue
        start = 0
        for found in _MENTIONED.finditer(clause.text):
            # "NumPy returns `nan`" says what is right.
            subject = re.findall(r"[a-z]+", clause.text[start : found.start()].lower())[-8:]
            is_reference = not set(subject).isdisjoint(profile.judging.all_references)
            text, start = found["quoted"] or found["bare"].rstrip("."), found.end()
            if values_in(text) and is_only_values(text, labelled=True):
                yield Quote(text, clause.wished or is_reference, pasted=False)
