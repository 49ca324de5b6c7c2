"""The JSON API."""

from typing import Any

from fastapi import APIRouter, Depends, HTTPException

from bot.jobs.results import issue_result
from bot.store import issues
from bot.web.dependencies import AppContext, require_api_token

router = APIRouter(prefix="/api", dependencies=[Depends(require_api_token)])


@router.get("/issues/{owner}/{repo}/{number}")
def issue(owner: str, repo: str, number: int, context: AppContext) -> dict[str, Any]:
    with context.database.reading() as session:
        row = issues.by_name(session, f"{owner}/{repo}", number)
        if row is None or row.plan is None:
            raise HTTPException(404, "No such issue has been triaged.")
        return issue_result(session, row)
