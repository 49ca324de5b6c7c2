"""Compiles installed packages to bytecode while they are in use, so that a first verdict need not wait for it.

A sandbox cannot write to them, so every import would otherwise compile what it reads. None of their code runs.
"""

import fcntl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.builds.pythons import site_packages

_DONE = "bytecode"  # holds its size, once all is compiled
_PROGRAM = """
import compileall, os, pathlib, re, sys
packages, done = map(pathlib.Path, sys.argv[1:])
os.nice(5)
compileall.compile_dir(packages, quiet=2, rx=re.compile("/tests/"))
done.write_text(str(sum(path.stat().st_size for path in packages.rglob("*.pyc"))))
"""


def bytecode_size(folder: Path) -> int:
    """In bytes. It is 0 until all is compiled."""
    with suppress(OSError, ValueError):
        return int((folder / _DONE).read_text())
    return 0


@contextmanager
def compiling(folder: Path, python: Path) -> Iterator[None]:
    """Compiles until the block ends, unless that is done or under way. The next block goes on from there."""
    with (folder / _DONE).open("a") as done:
        try:
            fcntl.flock(done, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = not done.tell()
        except BlockingIOError:
            is_ours = False
        # Not the environment's own Python, which would run its `.pth` files.
        command: list[str | Path] = [python.resolve(), "-I", "-S", "-c", _PROGRAM]
        # Relative paths, so that it writes nothing to the place of a folder that has been set aside.
        command += [site_packages(folder).relative_to(folder), _DONE]
        compiler = is_ours and subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            pass_fds=[done.fileno()],
        )
    try:
        yield
    finally:
        if compiler:
            compiler.kill()
            compiler.wait()
