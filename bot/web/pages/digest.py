"""The digest as a page, with its Markdown to copy."""

from fastapi import APIRouter, HTTPException, Request, Response

from bot.errors import InputError
from bot.jobs.digest import make_digest, read_since
from bot.web.dependencies import AppContext, Looking
from bot.web.rendering import render

router = APIRouter()


@router.get("/digest")
def page(request: Request, context: AppContext, viewer: Looking, repo: str = "", since: str = "") -> Response:
    try:
        day = read_since(since)
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    with context.database.reading() as session:
        digest = make_digest(session, viewer.scope_in(repo), day)
    return render(request, "digest.html", digest=digest, repo=repo)
