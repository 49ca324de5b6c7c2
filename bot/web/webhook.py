"""`POST /webhook`: verify, commit, and only then answer 202."""

import asyncio
import hmac
import re
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from bot import metrics
from bot.logs import log
from bot.store.database import DatabaseError
from bot.store.inbox import Arrival
from bot.web.group_commit import GroupCommit

BODY_LIMIT = 25 * 1024 * 1024  # GitHub sends nothing larger
_UNVERIFIED_LIMIT = 8 * BODY_LIMIT  # bytes held at once for requests that anyone could have sent
_READ_SECONDS = 30  # for a delivery's body to arrive
_HEADER_VALUE = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_SIGNATURE = re.compile(r"sha256=[0-9a-f]{64}")


class _AnyObject(BaseModel):
    """Checks JSON, and its depth, without building its values."""


_TOO_LARGE = 413, "The body is larger than 25 MB."
_BAD_SIGNATURE = 401, "X-Hub-Signature-256 is missing, or was not made with this service's secret."


class Webhook:
    def __init__(self, secret: str, commits: GroupCommit) -> None:
        self._secret, self._commits = secret.encode(), commits
        self._unverified_bytes = 0

    async def receive(self, request: Request) -> Response:
        try:
            await self._store(await self._verified(request))
            response = Response(b'{"status":"accepted"}', 202, media_type="application/json")
        except HTTPException as refusal:
            # Closing the connection is what keeps the rest of a refused body unread.
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, {"Connection": "close"})
        metrics.WEBHOOKS.labels(response.status_code).inc()
        return response

    async def _verified(self, request: Request) -> Arrival:
        headers = request.headers
        if int(headers.get("content-length", 0)) > BODY_LIMIT:
            raise HTTPException(*_TOO_LARGE)
        signature = headers.get("x-hub-signature-256", "")
        if not _SIGNATURE.fullmatch(signature):
            raise HTTPException(*_BAD_SIGNATURE)
        body = await self._read(request)
        if not hmac.compare_digest(signature[7:], hmac.new(self._secret, body, "sha256").hexdigest()):
            raise HTTPException(*_BAD_SIGNATURE)
        guid, event = headers.get("x-github-delivery", ""), headers.get("x-github-event", "")
        if not (_HEADER_VALUE.fullmatch(guid) and _HEADER_VALUE.fullmatch(event)):
            raise HTTPException(400, "X-GitHub-Delivery or X-GitHub-Event is missing or malformed.")
        return Arrival(guid, event, _payload(body, headers.get("content-type", "")))

    async def _read(self, request: Request) -> bytes:
        chunks: list[bytes] = []
        size = 0
        try:
            async with asyncio.timeout(_READ_SECONDS):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    size += len(chunk)
                    self._unverified_bytes += len(chunk)
                    if size > BODY_LIMIT:
                        raise HTTPException(*_TOO_LARGE)
                    if self._unverified_bytes > _UNVERIFIED_LIMIT:
                        raise HTTPException(503, "Too many large bodies are arriving at once.")
        except (ClientDisconnect, TimeoutError):
            raise HTTPException(408, "The body did not arrive whole.") from None
        finally:
            self._unverified_bytes -= size
        return b"".join(chunks)

    async def _store(self, arrival: Arrival) -> None:
        try:
            await self._commits.commit(arrival)
        except (DatabaseError, TimeoutError) as error:
            cause = str(getattr(error, "orig", None) or type(error).__name__)
            log.error("cannot store a delivery", extra={"delivery": arrival.guid, "cause": cause})
            raise HTTPException(503, "The delivery could not be stored. Send it again later.") from None


def _payload(body: bytes, content_type: str) -> bytes:
    if content_type.lower().startswith("application/x-www-form-urlencoded"):
        try:
            body = dict(parse_qsl(body.decode(), max_num_fields=10))["payload"].encode()
        except (KeyError, ValueError):
            raise HTTPException(400, "A form needs its JSON in the field `payload`.") from None
    try:
        _AnyObject.model_validate_json(body)
    except ValidationError as error:
        raise HTTPException(400, f"The payload is not a JSON object. {error.errors()[0]['msg']}.") from None
    return body
