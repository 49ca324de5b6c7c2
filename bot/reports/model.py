"""What was read from a report's text."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bot.config.reading import Kind, System
from bot.config.values import Claim

Need = Literal["gpu", "platform", "debug-build"]

MAX_BODY_CHARACTERS = 262_144  # four times what GitHub's editor takes, and the most that it stores


@dataclass(frozen=True)
class Environment:
    version: str | None = None  # as precise as typed
    nightly: bool = False
    cuda: str | None = None
    cudnn: str | None = None
    gpu_model: str | None = None
    gpu_memory_gb: float | None = None
    python: str | None = None
    os: System | None = None


@dataclass(frozen=True)
class Script:
    source: str
    language: Literal["python", "c", "c++"] = "python"
    repairs: tuple[str, ...] = ()  # what pasting broke and we mended, each a short phrase
    requested_packages: tuple[str, ...] = ()  # names on its `pip install` lines
    parses: bool = True  # false for Python that no repair made valid
    files: tuple[tuple[str, str], ...] = ()  # a safe relative name and the text of each file beside it
    left_out: int = 0  # how many other scripts in the report were not taken
    origin: str | None = None  # the link that it was fetched from
    others: tuple["Script", ...] = ()  # the first few of those that were left out
    python: int | None = None  # the minor version of Python 3 to run it with, on the builds that support it


@dataclass(frozen=True)
class Line:
    """A line that the reporter wrote. The title is line 0, and replies are numbered on from the body."""

    number: int
    text: str
    part: Literal["title", "prose", "script", "log"]
    heading: str = ""  # the one that it stands under, such as "Expected behavior"


@dataclass(frozen=True)
class Linked:
    """What was fetched from a link in the report."""

    url: str
    files: tuple[tuple[str, str], ...] = ()  # the name and the text of each script or notebook
    fault: str | None = None  # why there are none, in our own words
    may_pass: bool = False  # the fault is GitHub's, such as an outage or a rate limit


@dataclass(frozen=True)
class ChecklistHit:
    checklist: str
    item: str
    line: int  # 0 is the title
    text: str


@dataclass(frozen=True)
class Suggestions:
    """What a report's words suggest. Runs store them, so a new field needs a default."""

    kinds: tuple[Claim, ...] = ()  # the likeliest first
    asides: tuple[Claim, ...] = ()  # those of them that neither the title nor a log names
    hits: tuple[ChecklistHit, ...] = ()
    needs: Need | None = None  # without it, a clean run is no all-clear
    needs_for_certain: bool = False  # the report itself puts the fault there
    disagreement: bool = False  # two results should be equal
    precision: bool = False  # the last digits are the point
    corrupt_heap: bool = False
    bare: bool = False  # a script with no report, for which any failure of the runtime counts


@dataclass(frozen=True)
class Report:
    title: str
    body: str
    fields: dict[str, str] = field(default_factory=dict)
    environment: Environment = Environment()
    kind: Kind | None = None
    script: Script | None = None
    script_links: tuple[str, ...] = ()  # to notebooks, gists, attached scripts and files in repositories
    lines: tuple[Line, ...] = ()  # without a form's boilerplate or unticked boxes
    log: str = ""
    prose: str = ""
    source_paths: tuple[str, ...] = ()  # repository paths named in the log, the most telling first
    has_other_evidence: bool = False  # code that is not the script, a command, an attachment or a link
    claims: Suggestions | None = None  # they depend on the config, so `with_suggestions` adds them
    links_to_fetch: tuple[str, ...] = ()  # script links on GitHub, if the text has no whole script
    link_fault: str | None = None  # why its links give no script, once all have been tried
    filed: datetime | None = None
    statement: str | None = None  # a person's, of when the fault is gone; it beats all that was read
    listed_versions: tuple[tuple[str, str], ...] = ()  # other packages, by canonical name, as typed

    @property
    def title_and_prose(self) -> str:
        return f"{self.title}\n{self.prose}"

    @property
    def fence_lines(self) -> set[int]:
        """The numbers of the body's lines that hold a fence, which `lines` leaves out."""
        return {number for number, text in enumerate(self.body.splitlines(), 1) if "```" in text}


@dataclass(frozen=True)
class Diagnosis:
    """A known problem that the report shows."""

    id: str
    advice: str  # Markdown that is safe to post as it is
    evidence: Line | None = None
    override_key: str | None = None  # the repository's config key whose wording replaces `advice`
