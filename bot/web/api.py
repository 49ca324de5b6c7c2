"""The JSON API."""

from typing import Any

from fastapi import APIRouter

from bot.jobs.issue.results import issue_result
from bot.web.dependencies import AppContext, Looking, visible_issue

router = APIRouter(prefix="/api")


@router.get("/issues/{owner}/{repo}/{number}")
def issue(owner: str, repo: str, number: int, context: AppContext, viewer: Looking) -> dict[str, Any]:
    with context.database.reading() as session:
        return issue_result(session, visible_issue(session, viewer, owner, repo, number))
