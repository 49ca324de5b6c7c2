"""Which indexes packages come from. Versions are looked up in the same ones that uv installs from."""

import os
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import platformdirs

from bot.config.packages import NamedIndex, Packages
from bot.errors import InputError
from bot.settings import ReproSettings

_PYPI = "https://pypi.org/simple"


def general_indexes(settings: ReproSettings) -> list[str]:
    """Lists their addresses. As in uv, a package comes from the first that has it."""
    if settings.wheel_folder and not settings.index_url:
        return []
    config = _uv_config()
    listed = [(f"{entry.get('name', '')}={entry.get('url')}", entry) for entry in config.get("index", [])]
    extra = [
        *os.environ.get("UV_INDEX", "").split(),
        *os.environ.get("UV_EXTRA_INDEX_URL", "").split(),
        *(index for index, entry in listed if not entry.get("default") and not entry.get("explicit")),
        *config.get("extra-index-url", []),
    ]
    defaults = [
        settings.index_url,
        os.environ.get("UV_DEFAULT_INDEX"),
        os.environ.get("UV_INDEX_URL"),
        *(index for index, entry in listed if entry.get("default")),
        config.get("index-url"),
    ]
    return [_address(index) for index in (*extra, next(filter(None, defaults), _PYPI))]


def named_indexes(packages: Packages, settings: ReproSettings) -> dict[str, NamedIndex]:
    """Gives the profile's indexes that are in use, at the operator's addresses.

    An operator who names an index or a wheel folder expects no other host to be asked.
    """
    only_folder = settings.wheel_folder and not settings.index_url
    indexes = {}
    for name, index in packages.indexes.items():
        url = settings.indexes.get(name) or ("default" if only_folder else settings.index_url or index.url)
        if url != "default":
            indexes[name] = index.model_copy(update={"url": _address(url)})
    return indexes


def page_of(index: str, distribution: str) -> str:
    return f"{index.rstrip('/')}/{distribution}/"


def _address(index: str) -> str:
    """Turns uv's `name=address` into an address that holds the credentials which are set for that name."""
    name, equals, rest = index.partition("=")
    name, url = (name, rest) if equals and "/" not in name else ("", index)
    if url.startswith("/"):
        return Path(url).as_uri()
    prefix = f"UV_INDEX_{name.upper().replace('-', '_').replace('.', '_')}_"
    login = [quote(os.environ.get(prefix + part, ""), safe="") for part in ("USERNAME", "PASSWORD")]
    if any(login) and "@" not in urlsplit(url).netloc:
        return url.replace("://", f"://{':'.join(login)}@", 1)
    return url


def _uv_config() -> dict[str, Any]:
    named = os.environ.get("UV_CONFIG_FILE")
    system = (
        Path(folder, "uv/uv.toml") for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    )
    usual = [
        next(filter(os.path.isfile, system), Path("/etc/uv/uv.toml")),
        platformdirs.user_config_path("uv") / "uv.toml",
    ]
    config: dict[str, Any] = {}
    for path in [Path(named)] if named else [] if os.environ.get("UV_NO_CONFIG") else usual:
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        config |= table | table.get("pip", {})
    return config
