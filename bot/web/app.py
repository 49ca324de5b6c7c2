"""Puts the web application together."""

from collections.abc import Callable

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from bot.jobs.context import Context
from bot.web import api, health, sign_in
from bot.web.errors import handle_errors
from bot.web.group_commit import GroupCommit
from bot.web.pages import crashes, inbox, issue, operations, orders, runtime, trends
from bot.web.protection import Protection
from bot.web.rendering import FOLDER
from bot.web.webhook import Webhook


def create_app(context: Context, webhook_secret: str, nudge: Callable[[], None] = lambda: None) -> FastAPI:
    """`nudge` tells this process's worker that there is something new in the inbox."""
    app = FastAPI(title="Reprobot", openapi_url=None)
    app.state.context, app.state.nudge = context, nudge
    # First, and a plain route, because it is the one that has to be fast.
    app.add_route("/webhook", Webhook(webhook_secret, GroupCommit(context.database, nudge)).receive, ["POST"])
    for part in (health, api, sign_in, inbox, issue, orders, crashes, runtime, trends, operations):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    app.add_middleware(Protection)
    handle_errors(app)
    return app
