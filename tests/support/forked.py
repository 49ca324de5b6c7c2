"""Runs the command line in a fork of a process that has done its imports, which take most of a start."""

import multiprocessing
import os
import time
from datetime import UTC, datetime

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["bot.cli.serve", "bot.cli.worker"])


class Forked:
    """As much of `subprocess.Popen` as the tests use. Its clock is ahead by the seconds in the file `lead`."""

    def __init__(self, arguments, environment, folder, log, lead=None):
        self._process = _FORKS.Process(target=_run, args=(arguments, environment, folder, log, lead))
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()


def _run(arguments, environment, folder, log, lead):
    from bot import clock
    from bot.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    if lead:
        true_time = time.time
        time.time = lambda: true_time() + float(lead.read_text())
        clock.now = lambda: datetime.fromtimestamp(time.time(), UTC)
    main(arguments)
