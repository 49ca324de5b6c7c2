import json
import logging

from sqlalchemy import func, select, text

from bot.logs import JsonFormatter
from bot.settings import Settings
from bot.store import fingerprints, retention
from bot.store.dashboard.listing_tables import ChoiceRow
from bot.store.tables import DeliveryRow
from tests.support import samples

DAY = 86_400


def test_old_deliveries_and_long_closed_issues_go_and_open_ones_stay(
    github, repo, make_bot, database_url, advance
):
    bot = make_bot(database_url=database_url, **github.app_settings())
    closed, still_open = (repo.open_issue(*samples.crash_report()) for _ in range(2))
    bot.settle()
    closed.edit(action="closed", state="closed")
    bot.settle()
    left = []
    for days in (8, 8, 30):
        advance(days * DAY)
        retention.prune(bot.database, keep_closed_days=30)
        with bot.database.reading() as session:
            left.append((session.scalar(select(func.count(DeliveryRow.id))) > 0, bot.row(closed) is not None))
    assert left == [(True, True), (False, True), (False, False)]
    assert bot.runs(still_open)


def test_nothing_is_left_of_an_issue_that_retention_took(github, repo, make_bot, database_url, advance):
    def traces():
        with bot.database.reading() as session:
            counted = fingerprints.vocabulary(session, 1)
            return set(session.scalars(select(ChoiceRow.value))), counted.issues, counted.frequencies.sum()

    bot = make_bot(database_url=database_url, **github.app_settings())
    repo.open_issue(*samples.vague_report())
    bot.settle()
    before = traces()
    closed = repo.open_issue("Zanzibarquux fails", samples.form("It is odd.", version="2.9.0"))
    bot.settle()
    closed.edit(action="closed", state="closed")
    bot.settle()
    assert traces()[0] > before[0]
    advance(31 * DAY)
    retention.prune(bot.database, keep_closed_days=30)
    retention.compact_search(bot.database)
    assert traces() == before
    if bot.database.is_sqlite:
        with bot.database.reading() as session:
            blocks = b"".join(session.scalars(text("SELECT block FROM search_by_created_data")))
        assert b"ometim" in blocks and b"anzibarquu" not in blocks


def test_logs_hide_secrets_and_stay_one_line():
    formatter = JsonFormatter(Settings(webhook_secret="correct horse"))
    leaks = ["correct horse", "ghs_77_eyJhbGc.eyJpc3M.c2ln", "github_pat_11AB_cd", "reprobot:hunter2"]
    message = f"{leaks[0]}\n{leaks[1]} {leaks[2]}"
    line = formatter.format(
        logging.makeLogRecord({"msg": message, "cause": f"postgresql://{leaks[3]}@db/name"})
    )
    assert "\n" not in line
    assert not [leak for leak in leaks if leak in line]
    assert json.loads(line)["cause"] == "postgresql://[hidden]@db/name"
