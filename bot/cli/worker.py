import signal
import time

from bot.cli._options import DryRunFlag, OperatorsConfig, Queues
from bot.errors import InputError
from bot.jobs.context import open_context
from bot.jobs.service.capacity import choose_queues
from bot.jobs.service.queues import DEVICES, QUEUES
from bot.jobs.service.worker import Worker
from bot.logs import start_logging
from bot.settings import Settings, load_settings


def command(queue: Queues = None, config: OperatorsConfig = None, dry_run: DryRunFlag = False) -> None:
    """Do jobs from the shared database. Only the issues queue needs GitHub credentials."""
    settings = load_settings(Settings)
    start_logging(settings)
    context = open_context(settings, config_file=config, dry_run=dry_run)
    # Without credentials it would take issue jobs from those that can write, and turn them into dry runs.
    queues, fault = choose_queues(queue or [], QUEUES if settings.has_credentials else DEVICES)
    if not queues:
        raise InputError("A worker needs a queue to serve.")
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda which, _: received.append(which))
    with Worker(context, queues, fault):
        # A signal that lands on another thread does not wake this one, which alone can run its handler.
        while not received:
            time.sleep(0.5)
