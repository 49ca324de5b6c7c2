"""The part of a runtime's profile that says how its users write reports."""

import string
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from bot.config.base import Section
from bot.config.patterns import Pattern

Role = Literal[
    "type", "version", "os", "mobile", "python", "cuda", "cudnn", "gpu",
    "environment", "description", "script", "log", "other",
]  # fmt: skip
System = Literal["linux", "windows", "wsl", "macos", "android", "ios"]
Kind = Literal["bug", "build/install", "performance", "support", "feature", "docs"]
Condition = Literal["python-untested", "python-unknown", "cuda-major-differs", "import-only", "one-check"]

PLACEHOLDERS = frozenset({"release", "python", "pythons", "cuda", "cudnn", "protobuf", "newest_pythons"})


def _compiles(source: str) -> str:
    Pattern(source, small=True)  # a repository's config may hold it
    return source


Regex = Annotated[str, AfterValidator(_compiles)]
Dotted = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,4}\.[0-9]{1,4}$")]


class TestedBuild(Section):
    """What one release series was built and tested with."""

    python: tuple[Dotted, Dotted]
    """The oldest and the newest Python that it has wheels for."""
    cuda: Dotted | None = None
    """The CUDA that it was built with."""
    cudnn: Dotted | None = None
    """The cuDNN that it was built with."""
    protobuf: str | None = None
    """The range of protobuf that it works with, as pip writes one."""
    no_cuda_on: tuple[System, ...] = ("macos", "android", "ios")
    """Systems for which it has no CUDA build."""


class Problem(Section):
    """A known problem. Entries may share an id; the first whose conditions all hold is given."""

    id: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]+$")]
    """What `diagnosis` calls it."""
    signs: tuple[Regex, ...]
    """One of these is on a line of the title, the prose or the log. That line is quoted."""
    requires: tuple[Regex, ...] = ()
    """Each of these is somewhere in the report, its script included."""
    complaint: tuple[Regex, ...] = ()
    """One of these is in the reporter's own words, so that a sign in passing gets no advice."""
    raised_in: tuple[Regex, ...] = ()
    """One of these is in the last frame of the last Python traceback."""
    unless: tuple[Regex, ...] = ()
    """None of these is anywhere in the report."""
    os: tuple[System | None, ...] = ()
    """The report's system is one of these; null stands for not stated."""
    since: Dotted | None = None
    """The reported release is this series or a later one."""
    until: Dotted | None = None
    """The reported release is this series or an earlier one."""
    when: tuple[Condition, ...] = ()
    """Comparisons with the tested builds; `import-only`: no script does more than import;
    `one-check`: the script has at most five lines."""
    advice: str
    """Markdown. It may hold {release}, {python}, {pythons}, {newest_pythons}, {cuda}, {cudnn} and
    {protobuf}; the entry is passed over when one that it holds is unknown."""
    override_key: Literal["cuda_comment", "windows_comment"] | None = None
    """The key in a repository's config whose text replaces the advice."""

    @field_validator("advice")
    @classmethod
    def _has_known_placeholders(cls, advice: str) -> str:
        for _, name, spec, conversion in string.Formatter().parse(advice):
            if name is not None and (name not in PLACEHOLDERS or spec or conversion):
                raise ValueError(f"{{{name}}} is not one of {', '.join(sorted(PLACEHOLDERS))}")
        return advice.strip()


class Reading(Section):
    """Patterns are RE2's, ignore letter case, and match within one line."""

    names: tuple[str, ...] = ()
    """What else people call the runtime or its packages, besides its name, title and module."""
    neighbours: tuple[str, ...] = ()
    """The last word, in lower case, of other packages whose versions people list beside the runtime's."""
    release: Regex = r"\d+\.\d+"
    """What the first two numbers of a real release look like."""
    labels: dict[str, Role] = Field(default={})
    """Headings of the runtime's forms and keys of its environment dump, with what each asks for.
    Common ones are known already. A heading that is listed here ends a fence left open."""
    boilerplate: tuple[Regex, ...] = ()
    """Lines that a template wrote, not the reporter."""
    harmless: tuple[Regex, ...] = ()
    """Log lines that every run prints. They are no evidence, and route nothing."""
    install_signs: tuple[Regex, ...] = ()
    """Lines that make a report one about building or installing, whatever its dropdown says."""
    install_titles: tuple[Regex, ...] = ()
    """Titles that do the same."""
    gpu_in_log: tuple[Regex, ...] = ()
    """Log lines in which the runtime names the GPU or its memory. The first group holds that."""
    cudnn_in_log: tuple[Regex, ...] = ()
    """Log lines in which it names the cuDNN that it loaded. The first group holds `8.9` or `8907`."""
    package_suffixes: tuple[str, ...] = ()
    """What follows its name in the names of its other wheels, such as `gpu`."""
    usual_imports: dict[str, str] = Field(default={})
    """For each name that scripts use without importing it, the statement that imports it."""
    source_folders: dict[str, str] = Field(default={})
    """How paths in a log start, and what that start is in the repository. By default, the module."""
    builds: dict[Dotted, TestedBuild] = Field(default={})
    """The tested builds, by release series."""
    problems: tuple[Problem, ...] = ()
    """Known problems, the most certain first."""
