"""What routes ask FastAPI for."""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from bot.jobs.context import Context


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]


def has_api_token(request: Request, context: Context) -> bool:
    token = context.settings.api_token
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return (
        token is not None
        and scheme.lower() == "bearer"
        and hmac.compare_digest(given.strip().encode(), token.get_secret_value().encode())
    )


async def require_api_token(request: Request, context: AppContext) -> None:
    if not has_api_token(request, context):
        raise HTTPException(
            401, "Send `Authorization: Bearer` and the API token.", {"WWW-Authenticate": "Bearer"}
        )
