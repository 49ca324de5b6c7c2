"""The headers of every answer, and a limit on what strangers may send. The webhook looks after itself."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FORM_LIMIT = 16_384  # bytes
SCRIPT_LIMIT = 1_048_576  # room for the longest script, however it is escaped
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Protection:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(HEADERS | {"Cache-Control": caching})
            await send(message)

        headers, app = Headers(scope=scope), self._app
        takes_script = scope["path"].startswith("/api/") or scope["path"].endswith("/orders")
        limit = SCRIPT_LIMIT if takes_script else FORM_LIMIT
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > limit:
            refusal = f"A request must state its length, of at most {limit:,} bytes."
            app = PlainTextResponse(refusal, 413, {"Connection": "close"})
        return await app(scope, receive, send_protected)
