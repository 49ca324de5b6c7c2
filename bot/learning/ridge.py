"""Ridge regression for many labels at once, with scores for held-out issues from the same factorisation.

With fewer issues than terms, it is solved over the issues' similarities. One Cholesky factor then serves every
label and every fold, where a classifier for each would take a hundred times as long.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse

from bot.learning.features import Floats

_PENALTY = 1.0
_FOLDS = 20
_ROWS_AT_ONCE = 500
_DENSE_TERMS = 1500  # the commonest terms multiply faster as a dense matrix


@dataclass(frozen=True)
class Fit:
    weights: Floats  # terms by labels
    intercepts: Floats
    held_out: Floats  # the scores of the last rows, each from a fit without its fold


def fit(vectors: sparse.csr_array, targets: Floats, tested: int) -> Fit:
    """Rows are oldest first. A fold is a stretch of time, so a burst of like reports does not vouch for itself."""
    factor = linalg.cholesky(_similarities(vectors), lower=True, overwrite_a=True, check_finite=False)
    dual = linalg.cho_solve((factor, True), targets, check_finite=False)
    # The inverse's last block depends on the factor's last block alone.
    inverse = linalg.cho_solve((factor[-tested:, -tested:], True), np.eye(tested, dtype=np.float32))
    held_out = targets[-tested:].copy()
    for start, end in pairwise(np.linspace(0, tested, min(_FOLDS, tested) + 1).astype(int)):
        held_out[start:end] -= np.linalg.solve(inverse[start:end, start:end], dual[-tested:][start:end])
    return Fit(vectors.T @ dual, dual.sum(axis=0), held_out)


def _similarities(vectors: sparse.csr_array) -> Floats:
    """Only the lower triangle, in the order that LAPACK factors without a copy."""
    count = vectors.shape[0]
    by_use = np.argsort(-np.bincount(vectors.indices, minlength=vectors.shape[1]))
    common, rare = vectors[:, by_use[:_DENSE_TERMS]].toarray(), vectors[:, by_use[_DENSE_TERMS:]]
    result = np.zeros((count, count), np.float32, order="F")
    for start in range(0, count, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        # The 1 stands for the intercept.
        result[start:, rows] = common[start:] @ common[rows].T + (rare[start:] @ rare[rows].T).toarray() + 1
    result[np.diag_indices(count)] += _PENALTY
    return result
