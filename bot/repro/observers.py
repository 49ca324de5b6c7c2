"""Opens an Observer of one report's script on any build."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bot.builds.dependencies import Dependency, dependencies_of
from bot.builds.index import Build
from bot.callbacks import IsCancelled, ignore
from bot.claims.reading import Reading
from bot.claims.syntax import Syntax
from bot.config.judging import Fallback, Variant
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Outage
from bot.reports.model import Report
from bot.repro.observing import Observer
from bot.repro.options import ReproOptions
from bot.repro.oversight import Oversight
from bot.repro.planning import allowed_extras
from bot.repro.variables import variables_set_by
from bot.trials.pool import Pool, SessionSpec
from bot.trials.trial import Trial

_SECONDS_TO_ASK = 40


class Observers:
    def __init__(
        self, pool: Pool, report: Report, profile: Profile, options: ReproOptions, oversight: Oversight
    ) -> None:
        assert report.script
        self._pool, self._profile, self.options, self.oversight = pool, profile, options, oversight
        self.reading = Reading.of(report, profile, pool.caps.memory, on_gpu=options.device == "gpu")
        imports = self.reading.script.imports.union(
            *(Syntax(text).imports for _, text in report.script.files)
        )
        self._extras = allowed_extras(report.script, imports, profile, pool.settings)
        self._minor = report.script.python
        self._variables = variables_set_by(report, profile.running.pinned)
        self.outage: Outage | None = None  # the last that kept a build from opening

    def spec(self, build: Build, variant: Variant | None = None, origin: int = 0) -> SessionSpec:
        options, extras, variables = self.options, self._extras, self._variables
        if isinstance(variant, Fallback):  # a warm process of its own, since many reports need it
            extras, variables = tuple(sorted({*extras, *variant.packages})), variables | variant.variables
        python, wheel = (options.python, options.wheel) if build.own else (None, None)
        untrusted = build.own and options.untrusted
        minor = self._minor if self._minor in build.pythons else None
        return SessionSpec(
            self._profile, build, extras, variables, python, wheel, options.device, untrusted, origin, minor
        )

    def dependencies(self, build: Build, variant: Variant | None) -> dict[str, Dependency]:
        """Raises `BuildUnavailable`."""
        spec = self.spec(build, variant)
        with self._pool.install(spec) as installed:
            return dependencies_of(installed.interpreter, build.name, spec.extras)

    @contextmanager
    def open(
        self,
        build: Build,
        variant: Variant | None = None,
        *,
        origin: int = 0,
        is_quiet: bool = True,
        cancelled: IsCancelled | None = None,
    ) -> Iterator[Observer]:
        """Raises `BuildUnavailable`. `cancelled` takes the place of the whole reproduction's."""
        options, say = self.options, ignore if is_quiet else self.oversight.say
        try:
            with self._pool.open(
                self.spec(build, variant, origin), say, cancelled or self.oversight.cancelled
            ) as session:
                variant = (
                    Variant(before=variant.before) if isinstance(variant, Fallback) else variant or Variant()
                )
                yield Observer(session, self.reading, options.device, options.timeout, variant, origin)
        except Outage as outage:
            self.outage = outage
            raise

    def ask(self, build: Build, source: str) -> Trial | None:
        """Runs code of our own on a build, if that can be opened."""
        with suppress(BuildUnavailable), self.open(build) as observer:
            return observer.session.trial(source, _SECONDS_TO_ASK)
        return None
