"""Similar reports: ranked when an issue is triaged, and read from the store afterwards."""

from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from bot.errors import InputError
from bot.findings import Run
from bot.jobs.context import Context
from bot.logs import log
from bot.reports.model import Report
from bot.similar.embedding import Embedder, load_embedder
from bot.similar.fingerprint import Fingerprint, Wording, count_terms
from bot.similar.ranking import Vocabulary, name_the_same_code, rank
from bot.store import fingerprints, issues
from bot.store.database import Session
from bot.store.fingerprints import FingerprintRow
from bot.store.tables import IssueRow
from bot.triage.results import digest

SUGGESTIONS = 10  # similar reports shown for one issue
_TERMS_POSTED = 48
_CANDIDATES = 150  # earlier reports that are ranked: those that share the most of its rarest words


def similar_reports(context: Context, issue: IssueRow) -> list[IssueRow]:
    numbers = similar_numbers(context, issue)
    with context.database.reading() as session:
        return issues.by_numbers(session, issue.repository_id, numbers)


def similar_numbers(context: Context, issue: IssueRow) -> list[int]:
    """Earlier issues of its repository, best first. Security reports are among them."""
    with context.database.reading() as session:
        numbers = [match["number"] for match in fingerprints.matches_of(session, issue)]
        if issue.signature:
            numbers[:0] = issues.earlier_with_signature(session, issue, issue.signature, with_security=True)
        existing = issues.existing_numbers(session, issue.repository_id, list(dict.fromkeys(numbers)))
    return existing[:SUGGESTIONS]


def likely_duplicate(context: Context, issue: IssueRow, title: str, signature: str | None) -> int | None:
    """A match that is sure enough to say in public, and so never a security report."""
    with context.database.reading() as session:
        numbers = [match["number"] for match in fingerprints.matches_of(session, issue) if match["confident"]]
        for other in issues.by_numbers(session, issue.repository_id, sorted(numbers)):
            crash_apart = signature and other.signature and signature != other.signature
            is_public = other.triaged_at is not None and not other.security
            if is_public and not crash_apart and name_the_same_code(title, other.title):
                return other.number
    return None


def take_in(context: Context, issue: IssueRow, report: Report, failure: Run | None = None) -> None:
    """Indexes the report and ranks the earlier ones, unless its wording is as it was."""
    if issue.is_pull_request:
        return
    wording, embedder = Wording.of(report, failure), _working_embedder(context.limits.embedding_model)
    made_from = digest(wording, embedder and embedder.name)
    with context.database.reading() as session:
        if made_from == fingerprints.digest_of(session, issue):
            return
    text, title = count_terms(wording)
    row = FingerprintRow(
        issue_id=issue.id,
        digest=made_from,
        text=text.tobytes(),
        title=title.tobytes(),
        error=wording.error,
        model=embedder.name if embedder else None,
        embedding=embedder.embed(f"{wording.title}\n{wording.text}").tobytes() if embedder else None,
    )
    with context.database.writing(lock=f"vocabulary {issue.repository_id}") as session:
        vocabulary = fingerprints.vocabulary(session, issue.repository_id, to_change=True)
        if replaced := session.get(FingerprintRow, issue.id):
            vocabulary.count_out(fingerprints.counts_of(replaced.text))
        vocabulary.count_in(text)
        own = _fingerprint(row, issue, row.model)
        fingerprints.post(session, issue, vocabulary.telling_terms(own, _TERMS_POSTED))
        row.matches = _matches(session, issue, row, vocabulary)
        if replaced:
            session.merge(row)
        else:
            session.add(row)


def rank_again(context: Context, issue: IssueRow) -> None:
    """For when earlier issues have come in since."""
    with context.database.writing() as session:
        if row := session.get(FingerprintRow, issue.id):
            vocabulary = fingerprints.vocabulary(session, issue.repository_id)
            row.matches = _matches(session, issue, row, vocabulary)


@cache
def _working_embedder(name: str | None) -> Embedder | None:
    """Triage must not stop for want of a model."""
    try:
        return load_embedder(name) if name else None
    except InputError as error:
        log.error("similar reports are ranked without the model", extra={"cause": str(error)})
        return None


def _matches(
    session: Session, issue: IssueRow, row: FingerprintRow, vocabulary: Vocabulary
) -> list[dict[str, Any]]:
    own = _fingerprint(row, issue, row.model)
    terms = vocabulary.telling_terms(own, fingerprints.TERMS_LOOKED_UP, least_issues=2)
    candidates = fingerprints.earlier_sharing(session, issue, terms, _CANDIDATES)
    earlier = {other.number: _fingerprint(other, other, row.model) for other in candidates}
    return [asdict(match) for match in rank(own, earlier, vocabulary)[:SUGGESTIONS]]


def _fingerprint(row: FingerprintRow, issue: IssueRow, model: str | None) -> Fingerprint:
    """Embeddings compare only with those of the same model."""
    embedding = np.frombuffer(row.embedding, np.float32) if row.embedding and row.model == model else None
    day = issue.created_at.timestamp() / 86_400
    return Fingerprint(
        fingerprints.counts_of(row.text), fingerprints.counts_of(row.title), row.error, day, embedding
    )
