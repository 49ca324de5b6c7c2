"""Calls uv, which alone talks to the package index."""

import glob
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from bot.callbacks import IsCancelled, never
from bot.errors import Cancelled
from bot.settings import ReproSettings

_PATIENCE_SECONDS = 3600  # a CUDA build is several GB
# What uv needs to find an index, a proxy and Pythons. No other variable reaches it.
_PASSED = frozenset({"HOME", "NETRC", "LD_LIBRARY_PATH", "TMPDIR"})
_PASSED_PREFIXES = ("UV_", "XDG_", "SSL_")


class UvFailed(Exception):
    """The message is uv's own."""


def _search_path() -> str:
    """pyenv's shims are slow, and fail for any version but the active one, so its real folders stand in."""
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    folders = [folder for folder in os.get_exec_path() if Path(folder).name != "shims"]
    return os.pathsep.join(
        [*folders, *sorted(glob.glob(f"{glob.escape(pyenv)}/versions/3*/bin"), reverse=True)]
    )


def uv_variables() -> dict[str, str]:
    passed = {
        name: value
        for name, value in os.environ.items()
        if name in _PASSED or name.startswith(_PASSED_PREFIXES) or name.upper().endswith("_PROXY")
    }
    return passed | {"PATH": _search_path(), "NO_COLOR": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}


@dataclass(frozen=True)
class Uv:
    cache: Path
    settings: ReproSettings

    @property
    def source_flags(self) -> list[str]:
        """Wheels only: building from source would run a package's code outside the sandbox."""
        flags = ["--only-binary", ":all:"]
        if self.settings.wheel_folder:
            flags += ["--find-links", str(self.settings.wheel_folder)]
            flags += [] if self.settings.index_url else ["--no-index"]
        return flags

    def run(
        self,
        *arguments: str | Path,
        stdin: str = "",
        cancelled: IsCancelled = never,
        pass_fds: tuple[int, ...] = (),
    ) -> str:
        variables = uv_variables() | {"UV_CACHE_DIR": str(self.cache / "uv")}
        if self.settings.index_url:  # not a flag, since it may hold a password
            variables["UV_DEFAULT_INDEX"] = self.settings.index_url
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with subprocess.Popen(
            [find_uv_bin(), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            cwd="/",  # away from any project's uv settings
            text=True,
            pass_fds=pass_fds,
        ) as process:
            unsent: str | None = stdin
            try:
                while True:
                    try:
                        output, complaint = process.communicate(unsent, timeout=0.2)
                        break
                    except subprocess.TimeoutExpired:
                        unsent = None
                    if cancelled():
                        raise Cancelled("The run was cancelled.")
                    if time.monotonic() > deadline:
                        raise UvFailed("uv did not finish within an hour.")
            finally:
                process.kill()
        if process.returncode != 0:
            raise UvFailed(" ".join(complaint.split())[:600])
        return output
