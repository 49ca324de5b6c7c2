"""A repository's `.github/bot_config.yml`. Each field's docstring is its entry in the reference."""

from datetime import date
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from bot.config.legacy import LegacyKeys
from bot.config.patterns import compile_pattern, keyword_source, utf8
from bot.config.reading import Kind, Reading, System
from bot.config.values import (
    MAX_ITEMS,
    ConfigSection,
    Keyword,
    Label,
    Login,
    Many,
    Markdown,
    Name,
    Package,
    PathGlob,
    Regex,
    Reviewer,
)

CONFIG_PATH = ".github/bot_config.yml"
MAX_PATTERNS = 500  # in one config, the built-in ones included
MAX_KEYWORDS = 5000  # in one config, the built-in ones included
MAX_READING_CHARACTERS = 30_000  # in a config's `reading`

ClaimWords = Literal[
    "exception",
    "wrong-result",
    "disagreement",
    "precision",
    "missing-error",
    "warning",
    "platform",
    "debug-build",
]
Size = Literal["XS", "S", "M", "L", "XL"]


class Signs(ConfigSection):
    keywords: Many[Keyword] = ()
    """Words or phrases. They match whole words, singular or plural, in any letter case."""
    patterns: dict[Name, Regex] = Field(default={}, max_length=MAX_ITEMS)
    """Regular expressions (RE2 syntax, any letter case) by name, tried on each line. `""` turns one off."""

    @cached_property
    def items(self) -> tuple[tuple[str, str], ...]:
        """Each item's name and regular expression."""
        keywords = ((keyword, keyword_source(keyword)) for keyword in self.keywords)
        return (*keywords, *((name, source) for name, source in self.patterns.items() if source))


class Checklist(Signs):
    labels: Many[Label] = ()
    """Spellings of this symptom's label."""
    claim: Literal["crash", "leak", "hang", "out-of-memory"] | None = None
    """What a run then looks for. With none it looks for a crash, unless the report quotes an exception."""
    run: bool = True
    """Whether a match makes the issue a crash report, whose script is run without being asked.
    With `false`, a report that matches no other checklist is not run."""


class Component(Signs):
    paths: Many[PathGlob] = ()
    """The component's source."""
    labels: Many[Label] = ()
    """Spellings of the component's label."""


class Route(Signs):
    paths: Many[PathGlob] = ()
    """Matched against a pull request's files, source paths in an issue's log, and the place of a crash."""
    symptoms: Many[Name] = ()
    """Checklists that send an issue this way."""
    labelled: Many[Label] = ()
    """Labels that send an issue this way, such as a component's: on the issue, or likely to belong there."""
    assignees: Many[Login] = ()
    """One of these is assigned."""
    reviewers: Many[Reviewer] = ()
    """People or `org/team`s, all asked to review a pull request. With none, one of `assignees` is asked."""
    labels: Many[Label] = ()
    """Labels to add, each if the repository has it."""
    comment: Markdown = ""
    """Said on pull requests that take this route."""


class Elsewhere(Signs):
    repository: Annotated[str, Field(pattern=r"^([A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100})?$")] = ""
    """Where such reports belong, as `OWNER/NAME`. `""` turns this off."""
    labelled: Many[Label] = ()
    """Labels that show it, when a person gave them or they were learned."""
    diagnoses: Many[Name] = ()
    """Known problems that show it, and whose advice says so."""


class Learning(ConfigSection):
    enabled: bool = True
    """Whether to learn labels and owners from the repository's past issues."""
    precision: Annotated[float, Field(ge=0.5, le=1)] = 0.9
    """The share of held-out issues on which a label must be right to be applied. With 1, all are only suggested."""
    ignore: Many[Label] = ()
    """Labels that are neither learned nor suggested, and whose rules stand whatever people did."""


class Security(Signs):
    paths: Many[PathGlob] = ()
    """Changes under these, and logs that name them, take the security route."""
    owners: Many[Login] = ()
    """Told of security reports, and given crashes that show signs of memory corruption."""
    report_to: Markdown = ""
    """Where to report in private. By default: the repository's private reporting, or its security policy."""


class Absence(ConfigSection):
    login: Login
    """Who is away."""
    until: date | None = None
    """The last day away, in UTC. Without it, the absence has no end."""

    @model_validator(mode="before")
    @classmethod
    def _bare_login(cls, data: object) -> object:
        return {"login": data} if isinstance(data, str) else data


class Labels(ConfigSection):
    kind: dict[Kind, Many[Label]] = Field(default={})
    """Spellings of the label for each kind of issue."""
    os: dict[System, Many[Label]] = Field(default={})
    """Spellings of the label for each operating system."""
    version: Many[Label] = ()
    """Spellings of the label for a release. `{version}` stands for its first two numbers."""
    size: Many[Label] = ()
    """Spellings of the label for a pull request's size. `{size}` stands for XS, S, M, L or XL."""
    size_from: dict[Size, Annotated[int, Field(ge=0)]] = Field(default={})
    """The number of changed lines at which each size begins."""
    reproduced: Many[Label] = ()
    """Spellings of the label for a reproduced fault."""
    regression: Many[Label] = ()
    """Spellings of the label for a failure that an older build lacks."""
    duplicate: Many[Label] = ()
    """Spellings of the label that `/duplicate` adds."""
    awaiting_response: Many[Label] = ()
    """Spellings of the label for a question to the reporter. The first is created if none exists."""
    stale_exempt: Many[Label] = ()
    """Spellings of the label that keeps stale bots from reproduced crashes and security reports.
    The first is created if none exists."""


class Repro(ConfigSection):
    automatic: Literal["anyone", "maintainers", "nobody"] = "anyone"
    """Whose reports are run without being asked. Maintainers have the triage role or a higher one."""
    reports: Literal["bugs", "checklists"] = "bugs"
    """Which are run without being asked: every bug report with a script, or only those that match a checklist."""
    reruns: Annotated[int, Field(ge=0, le=100)] = 3
    """How many more runs a reporter may start on one issue by `/repro`,
    and how many by editing its script."""
    gpu: Literal["approval", "automatic", "never"] = "approval"
    """Whether a report that needs a GPU is run on one: after a maintainer approves, at once, or never."""
    timeout: Annotated[int, Field(ge=1, le=3600)] = 60
    """Seconds for one run of a script."""
    budget: Annotated[int, Field(ge=1, le=86_400)] = 900
    """Seconds for all the work on one report."""
    minimize: bool = True
    """Whether to cut a failing script down, and to make its regression test."""
    bisect: bool = True
    """Whether to look for the releases between which a crash began or ended."""
    bisect_nightlies: bool = False
    """Whether to narrow that range to two nightlies. It installs several for each report."""
    switches: bool = True
    """Whether to look for the compiler stage or library without which a failure goes away."""
    nightly: bool = True
    """Whether to run the nightly build too."""
    watch: bool = True
    """Whether to rerun reproduced and fixed reports when a new release or nightly appears."""


class RuntimeChoice(BaseModel):
    """All that a config says of its runtime. A queued run keeps a copy."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    runtime: Name
    """The library that the repository's issues are about: a distribution's name, or a profile's.
    By default, the one that the repository's packaging files name."""
    packages: Many[Package] = ()
    """More distributions that scripts may import, as `name` or `module=name`."""
    reading: Reading = Reading()
    """How its users write reports. It is laid over the runtime's own; patterns are RE2's."""


class _OwnKeys(ConfigSection, RuntimeChoice):
    assignees: Many[Login] = ()
    """The pool for issues that no route claims: one person each."""
    away: Many[Absence] = ()
    """People who are neither assigned nor asked to review."""
    codeowners: bool = True
    """Whether CODEOWNERS supplies an assignee for a path that no route claims."""
    routes: dict[Name, Route] = Field(default={}, max_length=MAX_ITEMS)
    """Who gets what, by name. All that a route matches applies to issues; its paths to pull requests too."""
    security: Security = Security()
    """What makes a security report, and who hears of it."""
    checklists: dict[Name, Checklist] = Field(default={}, max_length=MAX_ITEMS)
    """Symptoms, by name, and the words that show them."""
    claims: dict[ClaimWords, Signs] = Field(default={})
    """The words for faults that are no symptom, and for what such a fault needs. They decide what a run looks for."""
    components: dict[Name, Component] = Field(default={}, max_length=MAX_ITEMS)
    """Parts of the project, by name. An issue gets the label of the one that a run or its title points to."""
    labels: Labels = Labels()
    """Each label is a list of spellings, of which the first that the repository has is used.
    Letter case, spaces and punctuation do not count. `[]` turns a label off."""
    learning: Learning = Learning()
    """Learning from what people did on past issues."""
    elsewhere: dict[Name, Elsewhere] = Field(default={}, max_length=MAX_ITEMS)
    """Projects that have a repository of their own, by name. Keywords and patterns apply to the title."""
    advice: bool = True
    """Whether to tell reporters of known problems and untested builds, and ask for what is missing."""
    repro: Repro = Repro()
    """Running reporters' scripts."""


class Config(LegacyKeys, _OwnKeys):
    _own_sections: frozenset[tuple[str, str]] = PrivateAttr(default=frozenset())
    _labels_turned_off: tuple[str, ...] = PrivateAttr(default=())
    _runtime_is_a_guess: bool = PrivateAttr(default=False)

    @model_validator(mode="before")
    @classmethod
    def _few_enough_signs(cls, data: Any) -> Any:
        """Counted before any is compiled, since anyone can propose a config in a pull request."""
        groups = (data.get(key) for key in ("routes", "checklists", "claims", "components", "elsewhere"))
        named = (section for group in groups if isinstance(group, dict) for section in group.values())
        sections = [section for section in (data.get("security"), *named) if isinstance(section, dict)]
        for key, most in (("patterns", MAX_PATTERNS), ("keywords", MAX_KEYWORDS)):
            values = (section.get(key) for section in sections)
            if sum(len(value) for value in values if isinstance(value, dict | list)) > most:
                raise ValueError(f"a config holds at most {most:,} {key}, the built-in ones included")
        if len(repr(data.get("reading"))) > MAX_READING_CHARACTERS:
            raise ValueError(f"`reading` holds at most {MAX_READING_CHARACTERS:,} characters")
        return data

    @cached_property
    def all_routes(self) -> dict[str, Route]:
        """`routes`, with those that the short keys stand for."""
        routes = dict(self.routes)
        for name, short in self.legacy_routes().items():
            route = routes.get(name, Route())
            short["symptoms"] = self._checklists_knowing(short.get("keywords", ()))
            values = {key: getattr(route, key) for key in Route.model_fields}
            routes[name] = Route.model_construct(**values | {key: values[key] + short[key] for key in short})
        return {
            name: route
            for name, route in routes.items()
            if route.assignees or route.reviewers or route.labels or route.comment
        }

    def note_differences(self, built_in: "Config") -> None:
        """Notes what the repository's own file has decided, since nothing that is learned overrules that."""
        self._own_sections = frozenset(
            (section, name)
            for section in ("checklists", "components")
            for name, own in getattr(self, section).items()
            for key in ("keywords", "patterns", "paths")
            if getattr(own, key, None)
            not in (None, (), {}, getattr(getattr(built_in, section).get(name), key, None))
        )
        own = self._spellings()
        self._labels_turned_off = tuple(
            label for key, labels in built_in._spellings().items() if not own.get(key) for label in labels
        )

    def as_a_guess(self) -> "Config":
        """Marks the runtime as only the default, since nothing says what the repository's issues are about."""
        copy = self.model_copy()
        copy._runtime_is_a_guess = True
        return copy

    @property
    def runtime_is_a_guess(self) -> bool:
        return self._runtime_is_a_guess

    def is_own(self, section: Literal["checklists", "components"], name: str) -> bool:
        """Whether the repository's own file says what shows this symptom or component."""
        return (section, name) in self._own_sections

    @property
    def labels_never_guessed(self) -> tuple[str, ...]:
        """Those that `learning` ignores, and those that the repository's own file turns off with `[]`."""
        return self.learning.ignore + self._labels_turned_off

    def _spellings(self) -> dict[tuple[str, str], tuple[str, ...]]:
        return {
            **{("kind", name): labels for name, labels in self.labels.kind.items()},
            **{("os", name): labels for name, labels in self.labels.os.items()},
            **{("checklists", name): one.labels for name, one in self.checklists.items()},
            **{("components", name): one.labels for name, one in self.components.items()},
        }

    @property
    def security_paths(self) -> tuple[str, ...]:
        return self.security.paths + self.security_path

    @property
    def security_owners(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.security.owners + self.filesystem_security_assignee))

    def is_away(self, login: str, today: date) -> bool:
        return any(
            absence.login.lower() == login.lower() and (absence.until is None or today <= absence.until)
            for absence in self.away
        )

    def _checklists_knowing(self, keywords: tuple[str, ...]) -> tuple[str, ...]:
        text = utf8("\n".join(keywords))
        return tuple(
            name
            for name, checklist in self.checklists.items()
            if any(compile_pattern(source).occurs_in(text) for _, source in checklist.items)
        )
