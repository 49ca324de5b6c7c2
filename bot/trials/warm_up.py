"""Does a profile's slow first-time work once for each build, and keeps its files where no report can write.

It is also the control of the scripts that need it: where it fails, they would fail for the machine's fault.
"""

import hashlib
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from bot.builds.cache import Installed
from bot.builds.shared_files import locked
from bot.callbacks import IsCancelled
from bot.config.profile import Profile
from bot.errors import BuildUnavailable
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import run_command
from bot.trials.supervisor import SETUP_SECONDS

MOUNT = "/reprobot/warm_up"
_FILES = "files"


class WarmUp:
    """`folder` is mounted read-only from the start, so that a running sandbox sees the files once they are there."""

    def __init__(self, installed: Installed, profile: Profile, scratch: Path | None) -> None:
        """The files of a build that may be a stranger's go to `scratch`, and serve nobody else."""
        self._installed, self._recipe = installed, profile.running.warm_up
        identity = f"{installed.interpreter.executable} {installed.build} {self._recipe.source}"
        # Beside the build's symbols, so that it is evicted with the build.
        name = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.folder = (scratch or installed.symbols.with_name("warm-up")) / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self._fault: str | None = None

    def files_for(self, source: str, view: View, caps: Caps, cancelled: IsCancelled) -> str | None:
        """Their folder inside a sandbox, if the script needs them. Raises `BuildUnavailable`."""
        if not any(pattern.search(source) for pattern in self._recipe.when):
            return None
        if not (self.folder / _FILES).exists():
            with locked(self.folder.with_suffix(".lock"), cancelled):
                if not self._fault and not (self.folder / _FILES).exists():
                    self._make(view, caps, cancelled)
        if self._fault:
            raise BuildUnavailable(
                "broken-environment", f"The control of what the script uses failed: {self._fault}"
            )
        return f"{MOUNT}/{_FILES}"

    def _make(self, view: View, caps: Caps, cancelled: IsCancelled) -> None:
        """The files leave the sandbox as an archive, so that it needs no writable folder of ours."""
        with tempfile.TemporaryFile(dir=self.folder) as archive:
            python, fd = str(self._installed.interpreter.executable), archive.fileno()
            command = [python, "-m", "reprobot_guest.warm_up", str(fd), self._recipe.source]
            done = run_command(command, view, caps, SETUP_SECONDS, cancelled, pass_fds=[fd])
            if done.exit_code != 0:
                errors = re.findall(r"(?m)^.*\b(?:\w+Error|fatal error): .*", done.output)
                self._fault = done.limit or "".join(errors[-1:])[:300] or f"exit status {done.exit_code}"
                return
            unfinished = self.folder / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            zipfile.ZipFile(archive).extractall(unfinished)
            unfinished.rename(self.folder / _FILES)
