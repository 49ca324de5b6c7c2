"""Reads which versions of a distribution this machine can install, with one request that is then remembered."""

import hashlib
import platform
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion
from pydantic import TypeAdapter, ValidationError

from bot.builds.index_pages import ListedFile, fetch_page
from bot.builds.pythons import MINORS
from bot.builds.shared_files import write_whole
from bot.builds.sources import general_indexes, page_of
from bot.errors import Outage
from bot.settings import ReproSettings

_MEMORY_SECONDS = 3600


@dataclass(frozen=True)
class Release:
    version: str
    pythons: tuple[int, ...]  # the minor versions that it has wheels for
    uploaded: datetime | None
    yanked: bool


_RELEASES: TypeAdapter[list[Release] | None] = TypeAdapter(list[Release] | None)


class Listings:
    def __init__(self, cache: Path, settings: ReproSettings, *, refresh: bool = False) -> None:
        self.remembered = False  # whether any answer came from an earlier request
        self._folder, self._settings, self._refresh = cache / "listings", settings, refresh
        self._read: dict[tuple[str, str], list[Release] | None] = {}

    def of(self, distribution: str, index: str | None = None) -> list[Release]:
        """Lists what the wheel folder has, and `index` or else the general ones. Raises `Outage`."""
        indexes = [index] if index else general_indexes(self._settings)
        answers = (self.at(index, distribution) for index in indexes)
        listed = next((answer for answer in answers if answer is not None), [])
        return [*self._in_folder(distribution), *listed]

    def at(self, index: str, distribution: str) -> list[Release] | None:
        """Lists what one index has, or gives None if it does not know the name."""
        if (index, distribution) not in self._read:
            self._read[index, distribution] = self._recall_or_fetch(index, distribution)
        return self._read[index, distribution]

    def has_answered(self, index: str, distribution: str) -> bool:
        """Says whether this machine has ever reached that page."""
        return self._path(index, distribution).exists()

    def _path(self, index: str, distribution: str) -> Path:
        identity = f"{page_of(index, distribution)} {platform.machine()} {MINORS}"
        return self._folder / f"{distribution}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"

    def _recall_or_fetch(self, index: str, distribution: str) -> list[Release] | None:
        path = self._path(index, distribution)
        with suppress(OSError, ValidationError):
            if not self._refresh and 0 <= time.time() - path.stat().st_mtime < _MEMORY_SECONDS:
                releases = _RELEASES.validate_json(path.read_bytes())
                self.remembered = True
                return releases
        files = fetch_page(page_of(index, distribution))
        releases = None if files is None else _releases(distribution, files)
        with suppress(OSError):  # a full disk costs only the next request
            self._folder.mkdir(parents=True, exist_ok=True)
            write_whole(path, _RELEASES.dump_json(releases))
        return releases

    def _in_folder(self, distribution: str) -> list[Release]:
        folder = self._settings.wheel_folder
        try:
            return (
                _releases(distribution, (ListedFile(path.name) for path in folder.iterdir()))
                if folder
                else []
            )
        except OSError as error:
            message = f"The wheel folder, {folder}, cannot be read: {error.strerror}."
            raise Outage(message) from None


def _releases(distribution: str, files: Iterable[ListedFile]) -> list[Release]:
    usable: dict[str, list[tuple[ListedFile, set[int]]]] = defaultdict(list)
    for file in files:
        with suppress(InvalidWheelFilename, InvalidVersion):
            name, version, _, wheel_tags = parse_wheel_filename(file.name)
            fitting = {
                minor for minor in _allowed(file.requires_python) if wheel_tags & _supported_tags(minor)
            }
            if name == distribution and fitting:
                usable[str(version)].append((file, fitting))
    releases = []
    for number, wheels in usable.items():
        kept = [(file, minors) for file, minors in wheels if not file.yanked]
        pythons = tuple(sorted({minor for _, minors in kept or wheels for minor in minors}))
        uploaded = min((file.uploaded for file, _ in wheels if file.uploaded), default=None)
        releases.append(Release(number, pythons, uploaded, yanked=not kept))
    return releases


@cache
def _allowed(requires_python: str | None) -> list[int]:
    try:
        versions = SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return list(MINORS)
    return [minor for minor in MINORS if f"3.{minor}.99" in versions]


@cache
def _supported_tags(minor: int) -> frozenset[tags.Tag]:
    python = f"cp3{minor}"
    return frozenset([*tags.cpython_tags((3, minor), [python]), *tags.compatible_tags((3, minor), python)])
