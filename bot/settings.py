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
    home: Folder = Field(default_factory=lambda: platformdirs.user_data_path("reprobot"))
    cache: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("reprobot"))
    runtimes: Folder | None = None  # the operator's own runtime profiles
    database_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    api_token: SecretStr | None = None
    github_url: str = "https://api.github.com"
    github_timeout: PositiveInt = 15  # seconds; GitHub gives up on a request after 10
    app_id: int | None = None
    private_key: SecretStr | None = None  # the PEM text, or its file's path
    github_token: SecretStr | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    public_url: str | None = None
    allowed_owners: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()  # empty: all
    allowed_libraries: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()  # empty: all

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
    sandbox_memory_mb: PositiveInt = 2048
    sandbox_processes: PositiveInt = 1024  # threads count too
    sandbox_disk_mb: PositiveInt = 512
    sandbox_output_kb: PositiveInt = 32
    sandbox_cores: PositiveFloat | None = None  # by default half of the machine's, and at least one
    warm_memory_mb: PositiveInt | None = None  # for all warm processes; by default a quarter of the machine's
    cache_gb: PositiveFloat = 30
    install_gb: PositiveFloat = 15  # for one release or extra package; PyTorch with CUDA takes 7
    install_packages: PositiveInt = 300
    index_url: str | None = None
    indexes: Annotated[dict[str, str], NoDecode, BeforeValidator(_pairs)] = {}  # for those that profiles name
    wheel_folder: Folder | None = None
    allowed_packages: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()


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
