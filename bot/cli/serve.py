import gc
import signal
import socket
import sys
from contextlib import nullcontext
from typing import Annotated

import typer
import uvicorn

from bot.cli._options import DryRunFlag, OperatorsConfig, Queues
from bot.errors import InputError, ReprobotError
from bot.jobs.context import open_context
from bot.jobs.service.capacity import choose_queues
from bot.jobs.service.queues import QUEUES
from bot.jobs.service.worker import Worker
from bot.logs import log, start_logging
from bot.settings import Settings, load_settings
from bot.web.app import create_app
from bot.web.sign_in import offers_github, one_time_link

_CLOSING_SECONDS = 5


def command(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    config: OperatorsConfig = None,
    dry_run: DryRunFlag = False,
    queue: Queues = None,
) -> None:
    """Take GitHub's webhooks, serve the dashboard, and do all the jobs that this machine can."""
    settings = load_settings(Settings)
    if settings.webhook_secret is None:
        raise InputError(
            "Set REPROBOT_WEBHOOK_SECRET to the webhook's secret. Without it, anyone could pose as GitHub."
        )
    start_logging(settings)
    context = open_context(settings, config_file=config, dry_run=dry_run)
    queues, fault = choose_queues(queue or [], QUEUES)
    worker = Worker(context, queues, fault)
    app = create_app(context, settings.webhook_secret.get_secret_value(), worker.nudge)
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
    )
    # uvicorn raises the signal again when it has stopped, and the worker has yet to drain then.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener, worker if queues else nullcontext():
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("listening", extra={"url": address, "dry_run": context.dry_run})
        if not offers_github(context):
            local = address.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
            link = one_time_link(context.database, settings.public_url or local)
            print(f"Open the dashboard (the link works once): {link}", flush=True)
        gc.freeze()  # what start-up built stays, so collections need not walk it
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Before any job starts, so that a second copy started by mistake does none."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ReprobotError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Try another --port."
        ) from None
