"""Calls uv, which finds Pythons and installs packages."""

import glob
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from bot.builds.contents import bytes_in
from bot.callbacks import IsCancelled, never
from bot.errors import Cancelled
from bot.settings import ReproSettings, certificate_file

DOWNLOADS = "downloads"

_SECONDS_BETWEEN_LOOKS = 2
_PATIENCE_SECONDS = 3600  # a CUDA build is several GB
# What uv needs to find an index, a proxy and Pythons. No other variable reaches it.
_PASSED = frozenset({"HOME", "NETRC", "LD_LIBRARY_PATH", "TMPDIR"})
_CHATTER = re.compile(r"(?m)^(Using (CPython|Python) |warning: Requirements file ).*")
_OUR_FAULT = re.compile(
    r"(?i)failed to (fetch|download)|error sending request|timed out|did not finish|HTTP status|os error \d"
)
_KILLED = "uv was killed by a signal."
_PASSED_PREFIXES = ("UV_", "XDG_", "SSL_")


class UvFailed(Exception):
    """Holds all that uv wrote. As text it is one short line."""

    def __str__(self) -> str:
        words = " ".join(_CHATTER.sub("", self.args[0]).split())
        return words if len(words) <= 600 else f"{words[:300]} ... {words[-300:]}"

    @property
    def disk_full(self) -> bool:
        return "No space left on device" in self.args[0] or "quota exceeded" in self.args[0].lower()

    @property
    def was_killed(self) -> bool:
        return self.args == (_KILLED,)

    @property
    def refused(self) -> bool:
        """Whether an index turned down the credentials, after which uv also finds no solution."""
        return "401 Unauthorized" in self.args[0] or "403 Forbidden" in self.args[0]

    @property
    def unsolvable(self) -> bool:
        """Whether the index answered, and has no versions that fit together."""
        return "No solution found" in self.args[0] and not self.refused

    @property
    def is_our_fault(self) -> bool:
        """Whether the machine or the index failed, and not the package."""
        return self.disk_full or self.refused or self.was_killed or bool(_OUR_FAULT.search(self.args[0]))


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
    if file := certificate_file():
        passed["SSL_CERT_FILE"] = file
    return passed | {"PATH": _search_path(), "NO_COLOR": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}


@dataclass(frozen=True)
class Uv:
    cache: Path
    settings: ReproSettings

    def install(
        self,
        folder: Path,
        *arguments: str | Path,
        pages: Sequence[str] = (),
        cancelled: IsCancelled = never,
        pass_fds: tuple[int, ...] = (),
    ) -> str:
        """Runs `uv pip install` in `folder`, which may grow only to the limit, and returns the log.

        It takes wheels only: building from source would run a package's code outside the sandbox.
        """
        wheels, next_look = self.settings.wheel_folder, time.monotonic() + _SECONDS_BETWEEN_LOOKS
        links = [*pages, *([wheels.as_uri().replace(",", "%2C")] if wheels else [])]

        def check_size() -> None:
            if bytes_in(folder) > self.settings.install_gb * 1e9:
                raise UvFailed(f"It takes more than REPROBOT_INSTALL_GB, {self.settings.install_gb:g} GB.")

        def stopped() -> bool:
            nonlocal next_look
            if time.monotonic() > next_look:
                check_size()
                next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            return cancelled()

        log = self.run(
            # Not uv's shared cache, which would hold on to evicted files.
            *("--directory", folder, "--cache-dir", folder / DOWNLOADS, "pip", "install"),
            *("--only-binary", ":all:", *(["--no-index"] if wheels and not self.settings.index_url else [])),
            *arguments,
            variables={"UV_FIND_LINKS": ",".join(links)} if links else {},  # an address may hold a password
            with_log=True,
            cancelled=stopped,
            pass_fds=pass_fds,
        )
        check_size()
        return log

    def run(
        self,
        *arguments: str | Path,
        variables: Mapping[str, str] = {},
        with_log: bool = False,
        cancelled: IsCancelled = never,
        pass_fds: tuple[int, ...] = (),
    ) -> str:
        """Returns uv's output, or else its log. Raises `UvFailed`."""
        variables = {**uv_variables(), "UV_CACHE_DIR": str(self.cache / "uv"), **variables}
        if self.settings.index_url:  # not a flag, since it may hold a password
            variables["UV_DEFAULT_INDEX"] = self.settings.index_url
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with subprocess.Popen(
            [find_uv_bin(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            cwd="/",  # away from any project's uv settings
            text=True,
            pass_fds=pass_fds,
        ) as process:
            try:
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        output, complaint = process.communicate(timeout=0.2)
                        break
                    if cancelled():
                        raise Cancelled
                    if time.monotonic() > deadline:
                        raise UvFailed("uv did not finish within an hour.")
            finally:
                process.kill()
        if process.returncode != 0:
            raise UvFailed(complaint if process.returncode > 0 else _KILLED)
        return complaint if with_log else output
