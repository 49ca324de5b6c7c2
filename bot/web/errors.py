"""A failure is a page for people, and JSON for programs."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import URL
from starlette.exceptions import HTTPException

from bot.logs import log
from bot.store.database import DatabaseUnavailable
from bot.web.formats import address
from bot.web.protection import HEADERS
from bot.web.rendering import render

_FOR_PROGRAMS = ("/api/", "/metrics", "/readyz", "/healthz", "/webhook")
_TITLES = {400: "That cannot be done", 403: "Not allowed", 404: "Nothing here", 503: "Try again in a moment"}


def _answer(request: Request, status: int, detail: str, headers: dict[str, str]) -> Response:
    if request.url.path.startswith(_FOR_PROGRAMS) or request.headers.get("accept") == "application/json":
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401:
        # A form goes back to the page that it was on.
        url = request.url if request.method == "GET" else URL(request.headers.get("referer", "/"))
        wanted = url.path + (f"?{url.query}" if url.query else "")
        lost = None if request.method == "GET" else 1
        return RedirectResponse(address("/sign-in", next=None if wanted == "/" else wanted, lost=lost), 303)
    title = _TITLES.get(status, "Something went wrong")
    response = render(request, "error.html", status, title=title, detail=detail, code=status)
    response.headers.update(headers)
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        detail = "There is no page at this address." if error.detail == "Not Found" else error.detail
        return _answer(request, error.status_code, detail, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        status = 404 if fault["loc"][0] == "path" else 400
        return _answer(request, status, f"{fault['loc'][-1]}: {fault['msg']}.", {})

    @app.exception_handler(DatabaseUnavailable)
    def database_down(request: Request, error: DatabaseUnavailable) -> Response:
        log.error("cannot read the database", extra={"cause": str(error.orig)})
        return _answer(request, 503, "The database does not answer. Reload when it is back.", {})

    @app.exception_handler(Exception)
    def broken(request: Request, error: Exception) -> Response:
        # This answer is sent from outside all middleware. The server logs the traceback.
        return _answer(request, 500, "The fault is Reprobot's. Its log has the details.", HEADERS)
