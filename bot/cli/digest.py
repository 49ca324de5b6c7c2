"""`reprobot digest`: what has happened since a date, as Markdown."""

from typing import Annotated

import typer

from bot.cli._options import JsonFlag
from bot.cli._output import print_json
from bot.errors import InputError
from bot.jobs.digest import Digest, make_digest, read_since
from bot.settings import Settings, load_settings
from bot.store import issues
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.database import open_database


def command(
    repository: Annotated[
        str | None, typer.Argument(metavar="[OWNER/REPO]", help="By default, all that are stored.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Such as 2026-03-01, or 30d. By default a week ago.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what was reproduced, fixed, came back or regressed, and what waits for whom."""
    day, scope = read_since(since), Scope(everything=True)
    with open_database(load_settings(Settings)).reading() as session:
        if repository:
            row = issues.repository_by_name(session, repository)
            if row is None:
                raise InputError(f"Nothing is stored of {repository!r}. Run `reprobot sweep` on it first.")
            scope = scope.within(row.id)
        digest = make_digest(session, scope, day)
    if as_json:
        print_json(_as_json(digest))
    else:
        print(digest.markdown())


def _as_json(digest: Digest) -> dict[str, object]:
    def named(entry: Entry) -> dict[str, object]:
        return {"repository": entry.repository, "number": entry.number, "title": entry.title}

    return {
        "since": digest.since.isoformat(),
        "news": [
            vars(news) | {"reports": [named(one) | {"headline": words} for one, words in news.reports]}
            for news in digest.news
        ],
        "waiting": [vars(line) | {"reports": list(map(named, line.reports))} for line in digest.waiting],
        "markdown": digest.markdown(),
    }
