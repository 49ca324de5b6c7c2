"""Ranks earlier reports by TF-IDF cosines, the error line and, where there are any, embeddings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bot.similar.fingerprint import TERMS, Counts, Fingerprint

_TITLE_SHARE = 1 / 3
_SAME_ERROR_BONUS = 0.15
_LEAST_SCORE = 0.04  # below it, two reports share a stray word
# Duplicates come in bursts, after the release that broke something. An old report keeps three quarters.
_AGE_SHARE, _AGE_HALF_DAYS = 0.25, 90
# Said in public, so set where only a report that was filed twice, or copied, passes.
_CONFIDENT_TEXT, _CONFIDENT_TITLE, _CONFIDENT_TERMS = 0.8, 0.7, 12
_NAME_IN_CODE = re.compile(r"\b\w*(?:[_\d]|\.\w|[a-z][A-Z])[\w.]*\b")


@dataclass
class Vocabulary:
    """How many of a repository's issues have each term."""

    issues: int = 0
    frequencies: NDArray[np.int32] = field(default_factory=lambda: np.zeros(TERMS, dtype=np.int32))

    def count_in(self, counts: Counts) -> None:
        self.issues += 1
        self.frequencies[counts[0]] += 1

    def count_out(self, counts: Counts) -> None:
        self.issues -= 1
        self.frequencies[counts[0]] -= 1

    def rarity(self, terms: NDArray[np.int32]) -> NDArray[np.float64]:
        return np.log((1 + self.issues) / (1 + self.frequencies[terms])) + 1

    def telling_terms(self, fingerprint: Fingerprint, most: int, *, least_issues: int = 1) -> list[int]:
        """Those that weigh most in the report, of the terms that so many issues have."""
        terms, counts = fingerprint.text[:, self.frequencies[fingerprint.text[0]] >= least_issues]
        weights = (1 + np.log(counts)) * self.rarity(terms) * (1 + np.isin(terms, fingerprint.title[0]))
        return [int(term) for term in terms[np.argsort(-weights, kind="stable")[:most]]]


@dataclass(frozen=True)
class Match:
    number: int
    score: float
    confident: bool


def rank(report: Fingerprint, earlier: Mapping[int, Fingerprint], vocabulary: Vocabulary) -> list[Match]:
    """Best first."""
    others = list(earlier.values())
    if not others:
        return []
    text = _cosines([one.text for one in (report, *others)], vocabulary)
    title = _cosines([one.title for one in (report, *others)], vocabulary)
    same_error = np.array([bool(report.error) and other.error == report.error for other in others])
    other_error = np.array([bool(report.error and other.error) for other in others]) & ~same_error
    age = np.abs(report.day - np.array([other.day for other in others]))
    scores = (1 - _TITLE_SHARE) * text + _TITLE_SHARE * title + _SAME_ERROR_BONUS * same_error
    scores = (scores + _meaning(report, others)) * (1 - _AGE_SHARE * age / (age + _AGE_HALF_DAYS))
    confident = (text >= _CONFIDENT_TEXT) & (title >= _CONFIDENT_TITLE) & ~other_error
    confident &= report.text.shape[1] >= _CONFIDENT_TERMS
    matches = (
        Match(number, round(float(score), 4), bool(sure))
        for number, score, sure in zip(earlier, scores, confident, strict=True)
        if score >= _LEAST_SCORE
    )
    return sorted(matches, key=lambda match: (-match.score, match.number))


def name_the_same_code(title: str, other_title: str) -> bool:
    """A fuzzer's reports are word for word the same, but for the function or version in the title."""
    one, other = (
        {name.lower() for name in _NAME_IN_CODE.findall(text[:300])} for text in (title, other_title)
    )
    return one == other


def _cosines(rows: Sequence[Counts], vocabulary: Vocabulary) -> NDArray[np.float64]:
    """Of the first row with each of the others. scikit-learn's checks of so small an input cost more than this."""
    terms, counts = np.concatenate(rows, axis=1)
    weights = (1 + np.log(counts)) * vocabulary.rarity(terms)
    row_of = np.repeat(np.arange(len(rows)), [row.shape[1] for row in rows])
    first = np.zeros(TERMS)
    first[rows[0][0]] = weights[: rows[0].shape[1]]
    products = np.bincount(row_of, weights * first[terms], len(rows))
    lengths = np.sqrt(np.bincount(row_of, weights**2, len(rows)))
    return np.asarray(products[1:] / np.maximum(lengths[0] * lengths[1:], 1e-12))


def _meaning(report: Fingerprint, others: Sequence[Fingerprint]) -> NDArray[np.float64]:
    """A report from before the model was switched on is taken to be as near as the middle one."""
    if report.embedding is None or all(other.embedding is None for other in others):
        return np.zeros(len(others))
    cosines = [np.nan if other.embedding is None else other.embedding @ report.embedding for other in others]
    known = np.array(cosines, dtype=np.float64)
    return np.nan_to_num(known, nan=float(np.nanmedian(known)))
