"""What every job needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveFloat, PositiveInt

from bot.builds.libraries import find_profile
from bot.config.layers import read_text
from bot.config.load import load_config
from bot.config.profile import Profile
from bot.config.schema import Config, RuntimeChoice
from bot.github.account import Account
from bot.learning.model import Model
from bot.settings import Settings, SettingsGroup, load_settings
from bot.store import workers
from bot.store.database import Database, open_database
from bot.store.tables import RepositoryRow, WorkerRow

_LONGEST_PAUSE_SECONDS = 900  # between two tries of a job


class JobSettings(SettingsGroup):
    # GitHub allows 80 and 500, and may lower them without notice.
    writes_per_minute: PositiveInt = 60  # to GitHub, for each installation, across all processes
    writes_per_hour: PositiveInt = 450  # to GitHub, for each installation, across all processes
    runs_at_once: PositiveInt | None = None  # for each worker; by default as many as it has room for
    retry_seconds: PositiveFloat = 2  # the first pause after a failure; each later one is twice as long
    worker_timeout: PositiveFloat = 60  # seconds of silence after which a worker's jobs are taken over
    drain_seconds: PositiveInt = 20  # how long jobs may go on after SIGTERM
    catch_up_seconds: PositiveFloat = 600  # how often to look for missed deliveries
    watch_seconds: PositiveFloat = 6 * 3600  # how often to look for a new release or nightly
    learn_seconds: PositiveFloat = 7 * 86_400  # how often to learn from each repository again
    keep_closed_days: PositiveInt = 365  # how long a closed issue and its runs are kept
    embedding_model: str | None = None  # for similar reports: a folder, or a name on the model hub

    def pause_after(self, earlier_failures: int) -> float:
        """The seconds between a failed try and the next."""
        return min(self.retry_seconds * 2.0 ** min(earlier_failures, 20), _LONGEST_PAUSE_SECONDS)


@dataclass(frozen=True)
class Context:
    settings: Settings
    limits: JobSettings
    database: Database
    account: Account | None  # None: work from the payloads alone
    dry_run: bool = False
    config: Config | None = None  # the operator's, used in place of every repository's own
    config_text: str | None = None
    standalone: bool = False  # for a command, which wakes no job of a service's and leaves orders alone
    queues_runs: bool = True  # whether the runs that a Plan asks for are queued
    gpu_runs: bool = True  # whether a run on the GPU queue could ever be taken
    model: Model | None = None  # for one command, in place of every repository's own
    runtime: str | None = None  # likewise
    own_build: Path | None = None  # a wheel or an environment that one command runs

    def profile(self, runtime: RuntimeChoice | str) -> Profile:
        return find_profile(runtime, self.settings, self.own_build)

    def budget_name(self, repository: RepositoryRow) -> str:
        """The name under which GitHub's limits are counted for it."""
        return self.account.budget_name(repository.installation_id) if self.account else ""

    def live_workers(self) -> Sequence[WorkerRow]:
        with self.database.reading() as session:
            return workers.alive(session, self.limits.worker_timeout)


def open_context(settings: Settings, *, config_file: Path | None = None, dry_run: bool = False) -> Context:
    text = read_text(config_file) if config_file else None
    config = load_config(text, str(config_file), runtimes=settings.runtimes) if config_file else None
    account = Account(settings) if settings.has_credentials else None
    limits = load_settings(JobSettings)
    return Context(settings, limits, open_database(settings), account, dry_run or not account, config, text)
