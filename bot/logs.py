"""Logs: one JSON object a line on stderr, with no secret in it."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from pydantic import SecretStr

from bot.settings import Settings

log = logging.getLogger("reprobot")

_about: ContextVar[dict[str, object] | None] = ContextVar("about", default=None)
_STANDARD_FIELDS = set(vars(logging.makeLogRecord({}))) | {"message", "color_message"}
_CREDENTIALS = (
    r"\b(?:gh[pousr]_|github_pat_)[\w.-]+|\beyJ[\w-]+\.[\w-]+\.[\w-]+|(?<=://)[^/\s:@]+:[^/\s@]+(?=@)"
)
_SHORTEST_SECRET = 8  # hiding a shorter one would mangle ordinary words


@contextmanager
def logging_about(**fields: object) -> Iterator[None]:
    token = _about.set(fields)
    try:
        yield
    finally:
        _about.reset(token)


class JsonFormatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        literal = [re.escape(secret) for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._secrets = re.compile("|".join([*literal, _CREDENTIALS]))

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **(_about.get() or {}),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps({name: self._hidden(value) for name, value in entry.items()})

    def _hidden(self, value: object) -> object:
        return value if isinstance(value, int | float | None) else self._secrets.sub("[hidden]", str(value))


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    logging.getLogger("dbos").handlers = [handler]  # else it adds one in a format of its own
    logging.getLogger("dbos").propagate = False
