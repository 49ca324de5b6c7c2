"""Turns a report into the terms that a model weighs: its words, its form's answers, and the rules' findings.

Embeddings gain nothing here, at over ten times the cost. An issue's date helps only on data sets whose classes
come from different years.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bot.reports.model import Report

Keys = NDArray[np.uint64]  # a term's part in the upper half, and its hash in the lower
Floats = NDArray[np.float32]

# Each part of a report is scaled by itself, so that a long log cannot drown the title. The weights were
# chosen by cross-validation. Changing them, or what a part holds, needs a new `model.FORMAT`.
PARTS = {
    "title": 1,
    "prose": 1,
    "code": 1,
    "pairs": 2,
    "lines": 0.5,
    "answers": 1.5,
    "kind": 0.3,
    "rules": 0.6,
}
_PLACES = {part: place for place, part in enumerate(PARTS)}
_LENGTHS = np.sqrt(list(PARTS.values()))
_ROOM = 3000  # characters of each part
_LONGEST_ANSWER = 30
_LINE_START = 40
# `max_pool` and `MaxPool` give the same words. Outside ASCII, each character is a word.
_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|\?|[\xc0-\xff][\x80-\xbf]+")


@dataclass(frozen=True)
class Features:
    keys: Keys  # in rising order
    counts: NDArray[np.uint16]
    guesses: tuple[str, ...]  # the labels that the rules would add


def words_in(text: str) -> list[bytes]:
    return b" ".join(_WORD.findall(text[:_ROOM].encode(errors="replace"))).lower().split()


def own_words(report: Report) -> dict[str, list[bytes]]:
    """The reporter's words in each part, without the form's."""
    prose = "\n".join(line.text for line in report.lines if line.part == "prose")
    script = report.script.source if report.script else ""
    code = f"{script[: _ROOM // 2]}\n{report.log[-_ROOM // 2 :]}"
    return {"title": words_in(report.title), "prose": words_in(prose), "code": words_in(code)}


def features_of(report: Report, words: dict[str, list[bytes]], guesses: Sequence[str]) -> Features:
    body = _hashes(words_in(report.body))
    lines = (line.strip()[:_LINE_START] for line in report.body[: 2 * _ROOM].splitlines())
    answers = [f"{key}={text.lower()}" for key, text in report.fields.items() if len(text) < _LONGEST_ANSWER]
    found = {
        "lines": filter(None, lines),
        "answers": answers,
        "kind": [str(report.kind)],
        "rules": [*guesses, f"script {bool(report.script)}", f"log {bool(report.log)}"],
    }
    keys = [
        *(keys_of(part, some) for part, some in words.items()),
        *(keys_of(part, (term.encode(errors="replace") for term in some)) for part, some in found.items()),
        _in_part("pairs", np.concatenate([body, body[:-1] * np.uint32(1_000_003) + body[1:]])),
    ]
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    return Features(distinct, counts.astype(np.uint16), tuple(guesses))


def keys_of(part: str, terms: Iterable[bytes]) -> Keys:
    return _in_part(part, _hashes(terms))


def parts_of(keys: Keys) -> NDArray[np.intp]:
    return (keys >> np.uint64(32)).astype(np.intp)


def places_in(known: Keys, keys: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each key would stand among the sorted `known`, and whether it is there."""
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return places, known[places] == keys


@dataclass(frozen=True)
class Vocabulary:
    keys: Keys
    rarity: Floats

    def vector(self, features: Features) -> tuple[NDArray[np.intp], Floats]:
        """The columns of the terms that are known, and their TF-IDF weights."""
        places, is_known = places_in(self.keys, features.keys)
        columns, parts = places[is_known], parts_of(features.keys[is_known])
        weights = (1 + np.log(features.counts[is_known])) * self.rarity[columns]
        lengths = np.sqrt(np.bincount(parts, weights**2))
        return columns, (weights * _LENGTHS[parts] / lengths[parts]).astype(np.float32)


def _hashes(terms: Iterable[bytes]) -> NDArray[np.uint32]:
    return np.fromiter(map(crc32, terms), np.uint32)


def _in_part(part: str, hashes: NDArray[np.uint32]) -> Keys:
    return hashes.astype(np.uint64) | np.uint64(_PLACES[part] << 32)
