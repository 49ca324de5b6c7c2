"""Which queues this machine can serve, and how many jobs of each at once."""

from collections.abc import Sequence

from bot.errors import InputError, ReprobotError
from bot.jobs.context import Context
from bot.jobs.service.queues import ISSUE_JOBS_AT_ONCE, ISSUES, QUEUES
from bot.logs import log
from bot.repro.lab import SandboxUnavailable
from bot.sandbox.process import check_sandbox
from bot.settings import ReproSettings, load_settings
from bot.trials.gpu import gpu_present
from bot.trials.pool import default_jobs

NO_QUEUE = "none"


def choose_queues(asked: Sequence[str], usual: Sequence[str]) -> tuple[list[str], str | None]:
    """The queues, and why some of the usual ones are left out. One that was asked for by name must work."""
    names = [name.lower() for name in asked]
    if unknown := set(names) - {*QUEUES, NO_QUEUE}:
        raise InputError(
            f"There is no queue called {min(unknown)!r}. Choose from {', '.join(QUEUES)} or {NO_QUEUE}."
        )
    if "gpu" in names and not gpu_present():
        raise ReprobotError(
            "The gpu queue needs an NVIDIA GPU, and none was found. `reprobot doctor` says more."
        )
    queues = [queue for queue in QUEUES if queue in (names or usual) and (queue != "gpu" or gpu_present())]
    try:
        if set(queues) - {ISSUES}:
            check_sandbox()
    except SandboxUnavailable as error:
        if names or ISSUES not in queues:
            raise
        log.warning("no script will be run here", extra={"cause": str(error)})
        return [ISSUES], str(error)
    return queues, None


def slots_for(context: Context, queue: str) -> int:
    if queue == ISSUES:
        return ISSUE_JOBS_AT_ONCE
    room = default_jobs(load_settings(ReproSettings)) if queue == "cpu" else 1  # GPU runs would share memory
    return context.limits.runs_at_once or room
