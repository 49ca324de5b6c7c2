"""Does a profile's slow first-time work once for each build, and keeps its files where no report can write."""

import fcntl
import hashlib
import logging
import shutil
import tempfile
import time
import zipfile

from bot.builds.cache import Installed
from bot.callbacks import IsCancelled
from bot.config.profile import Profile
from bot.errors import Cancelled
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import POLL_SECONDS, run_command
from bot.trials.supervisor import SETUP_SECONDS

log = logging.getLogger(__name__)

MOUNT = "/reprobot/warm_up"
_FILES = "files"


class WarmUp:
    """`folder` is mounted read-only from the start, so that a running sandbox sees the files once they are there."""

    def __init__(self, installed: Installed, profile: Profile) -> None:
        self._installed, self._recipe = installed, profile.running.warm_up
        identity = f"{installed.interpreter.executable} {installed.build} {self._recipe.source}"
        # Beside the build's symbols, so that it is evicted with the build.
        name = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.folder = installed.symbols.with_name("warm-up") / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self._tried = False

    def files_for(self, source: str, view: View, caps: Caps, cancelled: IsCancelled) -> str | None:
        """Their folder inside a sandbox, if the script needs them. Without them it is only slower."""
        if not any(pattern.search(source) for pattern in self._recipe.when):
            return None
        if not (self.folder / _FILES).exists():
            with self.folder.with_suffix(".lock").open("a") as lock:
                _acquire(lock.fileno(), cancelled)
                if not self._tried and not (self.folder / _FILES).exists():
                    self._make(view, caps, cancelled)
                    self._tried = True
        return f"{MOUNT}/{_FILES}" if (self.folder / _FILES).exists() else None

    def _make(self, view: View, caps: Caps, cancelled: IsCancelled) -> None:
        """The files leave the sandbox as an archive, so that it needs no writable folder of ours."""
        with tempfile.TemporaryFile(dir=self.folder) as archive:
            python, fd = str(self._installed.interpreter.executable), archive.fileno()
            command = [python, "-m", "reprobot_guest.warm_up", str(fd), self._recipe.source]
            done = run_command(command, view, caps, SETUP_SECONDS, cancelled, pass_fds=[fd])
            if done.exit_code != 0:
                log.warning(
                    "The warm-up of %s failed: %s", self._installed.build, done.limit or done.output[-300:]
                )
                return
            unfinished = self.folder / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            zipfile.ZipFile(archive).extractall(unfinished)
            unfinished.rename(self.folder / _FILES)


def _acquire(lock: int, cancelled: IsCancelled) -> None:
    while not cancelled():
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(POLL_SECONDS)
    raise Cancelled("The run was cancelled.")
