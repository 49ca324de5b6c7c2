"""The operator's settings, from `REPROBOT_*` variables or `.env`. No report or repository can set them."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import InputError

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class SettingsGroup(BaseSettings):
    """Base for settings that belong to one part of Reprobot."""

    model_config = SettingsConfigDict(
        env_prefix="REPROBOT_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )


class Settings(SettingsGroup):
    # Where the state is kept; by default the user's data folder.
    home: Folder = Field(default_factory=lambda: platformdirs.user_data_path("reprobot"))
    # Where releases are installed; by default the user's cache folder.
    cache: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("reprobot"))
    runtimes: Folder | None = None  # the operator's own runtime profiles
    # As postgresql://user:password@host/name; by default SQLite under `home`.
    database_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None  # the one with which GitHub signs deliveries; `serve` needs it
    # The bearer token for /api/ and /metrics. It sees everything, and acts as an admin.
    api_token: SecretStr | None = None
    github_url: str = "https://api.github.com"  # on Enterprise Server, https://HOST/api/v3
    github_timeout: PositiveInt = 15  # seconds for one request; GitHub gives up on one after 10
    app_id: int | None = None  # the GitHub App's
    private_key: SecretStr | None = None  # the App's: the PEM text, or its file's path
    github_token: SecretStr | None = None  # in place of an App
    client_id: str | None = None  # the App's, for signing in with GitHub
    client_secret: SecretStr | None = None  # the App's, for signing in with GitHub
    public_url: str | None = None  # the service's address, for sign-in and for links
    # The users and organisations whose repositories are served, with commas between; by default all.
    allowed_owners: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()
    # The only names that a config's `runtime` and `packages` may have; by default any.
    allowed_libraries: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()

    @property
    def github_site(self) -> str:
        """The address of the pages that go with `github_url`, on github.com and on an Enterprise host."""
        return self.github_url.rstrip("/").removesuffix("/api/v3").replace("://api.", "://", 1)

    @property
    def has_credentials(self) -> bool:
        return bool(self.github_token or self.app_id or self.private_key)

    def allows(self, full_name: str) -> bool:
        """Whether a repository is to be served. Anyone can install a public App."""
        owners = {owner.lower().removeprefix("@") for owner in self.allowed_owners}
        return not owners or full_name.partition("/")[0].lower() in owners


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [word.partition("=") for word in value.replace(",", " ").split()]
    if not all(name and address and "/" not in name for name, _, address in pairs):
        raise ValueError("give each as NAME=URL")
    return {name.lower(): address for name, _, address in pairs}


class ReproSettings(SettingsGroup):
    sandbox_memory_mb: PositiveInt = 2048  # for all of a sandbox's processes together
    sandbox_processes: PositiveInt = 1024  # in one sandbox; threads count too
    sandbox_disk_mb: PositiveInt = 512  # for the files that a script writes
    sandbox_output_kb: PositiveInt = 32  # of a trial; beyond it, the start and the end are kept
    sandbox_cores: PositiveFloat | None = None  # by default half of the machine's, and at least one
    warm_memory_mb: PositiveInt | None = None  # for all warm processes; by default a quarter of the machine's
    cache_gb: PositiveFloat = 30  # beyond it, the builds that were used longest ago are removed
    install_gb: PositiveFloat = 15  # for one release or extra package; PyTorch with CUDA takes 7
    install_packages: PositiveInt = 300  # the most that one release or extra package may bring
    index_url: str | None = None  # the package index, in place of uv's own
    # Other addresses for a profile's own indexes, as NAME=URL with commas between.
    indexes: Annotated[dict[str, str], NoDecode, BeforeValidator(_pairs)] = {}
    wheel_folder: Folder | None = None  # without an index setting, the only source of packages
    # More that scripts may import, as `name` or `module=name`.
    allowed_packages: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()


def certificate_file() -> str | None:
    """A machine that is set up for pip may name its certificates only as `requests` does."""
    return os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")


Group = TypeVar("Group", bound=SettingsGroup)


def load_settings(group: type[Group]) -> Group:
    named = os.environ.get("REPROBOT_ENV_FILE")
    if named and not Path(named).is_file():
        raise InputError(f"REPROBOT_ENV_FILE: there is no file {named}.")
    try:
        return group(_env_file=named) if named else group()
    except ValidationError as error:
        faults = (f"REPROBOT_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InputError("; ".join(faults)) from None
    except UnicodeDecodeError:
        raise InputError(f"{named or '.env'} is not UTF-8 text. Save it as UTF-8.") from None
