"""An issue's stored results as JSON, for the API and the command line."""

from typing import Any

from sqlalchemy.orm import Session

from bot.comments.verdict import render_verdict
from bot.findings import Verdict
from bot.store import runs
from bot.store.tables import IssueRow


def issue_result(session: Session, issue: IssueRow) -> dict[str, Any]:
    """`repro` appears once the Plan has taken it in, so `comment` never lags behind it."""
    run = runs.standing(session, issue)
    verdict = Verdict.model_validate(run.verdict) if run else None
    return {
        "repository": issue.repository.full_name,
        "number": issue.number,
        "title": issue.title,
        **(issue.plan or {}),
        "pending": issue.plan_pending,
        "repro": verdict and verdict.model_dump(mode="json") | {"comment": render_verdict(verdict)},
        "jobs": [
            {
                "id": job.id,
                "kind": job.kind,
                "device": job.device,
                "state": job.state,
                "progress": job.progress,
            }
            for job in runs.of_issue(session, issue.id)
        ],
    }
