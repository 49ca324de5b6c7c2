"""Puts the web application together."""

from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from bot.jobs.context import Context
from bot.web import api, health, sign_in
from bot.web.errors import handle_errors
from bot.web.group_commit import GroupCommit
from bot.web.pages import batches, bulk, crashes, digest, inbox, issue, operations, orders, runtime, trends
from bot.web.protection import Protection
from bot.web.rendering import FOLDER
from bot.web.webhook import Webhook


class _Application(FastAPI):
    """Hands a delivery straight to the webhook, since FastAPI's middleware costs as much as storing it."""

    def __init__(self, webhook: Webhook) -> None:
        super().__init__(title="Reprobot", openapi_url=None)
        self._webhook = webhook
        self.add_route("/webhook", webhook.receive, ["POST"])  # so that other methods get 405

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == "/webhook" and scope.get("method") == "POST":
            response = await self._webhook.receive(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def create_app(context: Context, webhook_secret: str, nudge: Callable[[], None] = lambda: None) -> FastAPI:
    """`nudge` tells this process's worker that there is something new in the inbox."""
    app = _Application(Webhook(webhook_secret, GroupCommit(context.database, nudge)))
    app.state.context, app.state.nudge = context, nudge
    pages = (inbox, issue, orders, bulk, batches, crashes, runtime, trends, digest, operations)
    for part in (health, api, sign_in, *pages):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    app.add_middleware(Protection)
    handle_errors(app)
    return app
