"""One card for each account's flood of reports, grouped by signature."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from bot.store.dashboard import batches
from bot.web.dependencies import AppContext, Looking
from bot.web.rendering import render

router = APIRouter()

_PAGE_SIZE = 10


@router.get("/batches")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    author: str = "",
    page: Annotated[int, Query(ge=1, le=100_000)] = 1,
) -> Response:
    with context.database.reading() as session:
        found = batches.newest(
            session, viewer.scope_in(repo), author, (page - 1) * _PAGE_SIZE, _PAGE_SIZE + 1
        )
    return render(
        request,
        "batches.html",
        batches=found[:_PAGE_SIZE],
        smallest=batches.SMALLEST,
        repo=repo,
        author=author,
        page=page,
        goes_on=len(found) > _PAGE_SIZE,
    )
