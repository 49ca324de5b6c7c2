"""The service's learning: when a repository is new to it, and then regularly."""

import multiprocessing
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

from bot import clock
from bot.callbacks import IsCancelled
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.errors import Cancelled, ReprobotError
from bot.github.account import Account
from bot.github.client import Client
from bot.jobs.context import Context
from bot.jobs.issue.repository_state import config_in_force, reach
from bot.jobs.learning.history import facts_for_learning, past_issues
from bot.learning.examples import LEAST_ISSUES
from bot.logs import log
from bot.store import budget, models
from bot.store.tables import RepositoryRow
from bot.triage.history import PastIssue, learn

_QUOTA_LEFT_TO_TRIAGE = 0.5
_TRY_AGAIN_SECONDS = 3600
_POLL_SECONDS = 0.2


def learn_where_due(context: Context, account: Account, stopping: IsCancelled) -> None:
    with context.database.reading() as session:
        due = [
            repository
            for repository in models.due(session)
            if not budget.paused_until(session, context.budget_name(repository))
        ]
    for repository in due:
        with context.database.writing() as session:  # first, so that no kind of failure is repeated at once
            models.postpone(session, repository.id, clock.after(_TRY_AGAIN_SECONDS))
        try:
            _learn(context, account, repository, stopping)
        except Cancelled:
            with context.database.writing() as session:
                models.postpone(session, repository.id, clock.now())
            return
        except ReprobotError as error:
            log.warning("cannot learn", extra={"repository": repository.full_name, "cause": str(error)})


def _learn(context: Context, account: Account, repository: RepositoryRow, stopping: IsCancelled) -> None:
    reader = reach(context, account, repository)
    config = config_in_force(context, repository)
    if not config.learning.enabled:
        return
    past = past_issues(context, repository, reader, lambda: _give_way(reader.client, stopping))
    arrays = None
    if len(past) >= LEAST_ISSUES:
        arrays = _in_a_process((past, repository.files, config, context.profile(config)), stopping)
    with context.database.writing() as session:
        models.save(session, repository.id, arrays, clock.after(context.limits.learn_seconds))
    log.info(
        "learned", extra={"repository": repository.full_name, "issues": len(past), "model": bool(arrays)}
    )


def _give_way(client: Client, stopping: IsCancelled) -> None:
    if stopping():
        raise Cancelled
    if client.quota and client.quota.remaining < client.quota.limit * _QUOTA_LEFT_TO_TRIAGE:
        raise ReprobotError("The rest of this hour's requests are left to triage.")


def _in_a_process(arguments: tuple[object, ...], stopping: IsCancelled) -> bytes | None:
    """In a thread, training would hold up the webhook for a minute, and the service would keep its memory."""
    spawning = multiprocessing.get_context("spawn")
    receiver, sender = spawning.Pipe(duplex=False)
    process = spawning.Process(target=_train, args=(sender, *arguments), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            while not receiver.poll(_POLL_SECONDS):
                if stopping():
                    raise Cancelled
            return receiver.recv_bytes() or None
        except EOFError:
            raise ReprobotError("Training ended early. It needs up to 1 GB of memory.") from None
        finally:
            process.kill()
            process.join()


def _train(
    sender: Connection, past: Sequence[PastIssue], files: dict[str, Any], config: Config, profile: Profile
) -> None:
    model = learn(past, facts_for_learning(files), config, profile)
    sender.send_bytes(model.to_bytes() if model else b"")
