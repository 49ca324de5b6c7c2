"""Puts the web application together."""

from collections.abc import Callable

from fastapi import FastAPI

from bot.jobs.context import Context
from bot.web import api, health
from bot.web.group_commit import GroupCommit
from bot.web.webhook import Webhook


def create_app(context: Context, webhook_secret: str, nudge: Callable[[], None] = lambda: None) -> FastAPI:
    """`nudge` tells this process's worker that there is something new in the inbox."""
    app = FastAPI(title="Reprobot", openapi_url=None)
    app.state.context = context
    # First, and a plain route, because it is the one that has to be fast.
    app.add_route("/webhook", Webhook(webhook_secret, GroupCommit(context.database, nudge)).receive, ["POST"])
    app.include_router(health.router)
    app.include_router(api.router)
    return app
