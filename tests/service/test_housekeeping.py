import json
import logging

from sqlalchemy import func, select

from bot.logs import JsonFormatter
from bot.settings import Settings
from bot.store import retention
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
