"""What is compared of a report: the reporter's words, the title, the error, the calls, and where a run failed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import mmh3
import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from bot.findings import Run
from bot.reports.model import Report

TERMS = 2**18  # words are hashed into so many terms; stored fingerprints depend on it
Counts = NDArray[np.int32]  # two rows: terms in rising order, and how often each occurs

_ROOM = {"prose": 6000, "script": 3000, "log": 3000}  # characters; a long log must not drown the rest
_LONGEST_LINE = 2000
_WORD = re.compile(r"\w{2,}")
_ADDRESS = re.compile(r"0x[0-9a-f]+|\d{9,}|(?=.*\d)[0-9a-f]{12,}")
_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{3,}")
_ERROR = re.compile(r"\b(?:\w{0,60}(?:Error|Exception)|[Ee]rror|Check failed|Assertion failed): \S.*")
_CALL = re.compile(r"\.(\w+)\(")
_LAST_CALLS = 3
_VARYING = re.compile(r"0x[0-9a-f]+|\d+|\S*[/\\]\S*|\{\{.*?\}\}")
# Stored fingerprints lack these, so one that is taken off the list would pass for rare, and weigh much.
_STOP_WORDS = """
    about after again all already also although always am an and another any anyone anything are as at be
    because been before being below between both but by can cannot could do done during each either else
    etc even every few for from get had has have he her here his how however if in into
    is it its itself may me might more most much must my neither no nor not nothing now of off on once one
    only or other others otherwise our out over please rather same see seem seems several she should since so
    some something sometimes still such than that the their them then there therefore these they this those
    though through thus to too under until up us very via was we well were what when where whereas whether
    which while who whose why will with within without would yet you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


@dataclass(frozen=True)
class Wording:
    title: str
    text: str
    error: str  # without the numbers and paths that differ between machines
    place: str = ""  # what the script calls last, and the signature of a run's failure

    @classmethod
    def of(cls, report: Report, failure: Run | None = None) -> Self:
        """`lines` is already without headings, dropdowns, dumps and the template's own words."""
        room, kept = dict(_ROOM), []
        for line in report.lines:
            if room.get(line.part, 0) > 0:
                kept.append(line.text[: room[line.part]])
                room[line.part] -= len(line.text)
        title = report.title[:_LONGEST_LINE]
        log = (line.text[:_LONGEST_LINE] for line in reversed(report.lines) if line.part == "log")
        error = next(filter(None, map(_ERROR.search, log)), None) or _ERROR.search(title)
        if failure and not error:
            error = _ERROR.search(f"{failure.failed_check or ''}\n{failure.output[-_LONGEST_LINE:]}")
        words = _WORD.findall(_VARYING.sub(" ", error[0].lower())) if error else []
        return cls(title, "\n".join(kept), " ".join(islice(words, 20)), _place(report, failure))


def _place(report: Report, failure: Run | None) -> str:
    """Sibling ops share parts of their names and of their frames, even where the reports share few words."""
    failing_line = failure.python_code if failure else None
    code = failing_line or (report.script.source if report.script else "")
    calls = _CALL.findall(code[-_LONGEST_LINE:])[-_LAST_CALLS:]
    return " ".join([*calls, (failure and failure.signature) or ""]).strip()


@dataclass(frozen=True)
class Fingerprint:
    text: Counts
    title: Counts
    error: str
    day: float  # when it was filed
    embedding: NDArray[np.float32] | None = None


def _words(text: str) -> Iterator[str]:
    for word in _WORD.findall(text):
        if not _ADDRESS.fullmatch(word):
            yield word.lower()
            # So that `max_pool` meets `MaxPool`.
            if len(parts := _PART.findall(word)) > 1:
                yield from map(str.lower, parts)
    for run in _UNSPACED.findall(text):
        yield from (run[at : at + 2] for at in range(len(run) - 1))


def _count(text: str) -> Counts:
    stems = Stemmer("english").stemWords([word for word in _words(text) if word not in STOP_WORDS])
    terms = [abs(mmh3.hash(stem)) % TERMS for stem in stems]
    return np.array(np.unique(terms, return_counts=True), dtype=np.int32)


def count_terms(wording: Wording) -> tuple[Counts, Counts]:
    """Of the whole text, in which the title, the error and the place count twice, and of the title alone."""
    parts = [wording.title, wording.title, wording.error, wording.place, wording.place, wording.text]
    return _count("\n".join(parts)), _count(wording.title)
