"""The part of a runtime's profile that says how to read a run, and what to try when it fails."""

from functools import cached_property

from pydantic import Field

from bot.config.base import Patterns, Section

_REFERENCES = ("expected", "reference", "ref", "correct", "want", "numpy", "np", "scipy", "mpmath", "eager")
_SUBJECTS = ("actual", "got", "compiled", "jit", "jitted", "graph")


class Variant(Section):
    """Another way to run the same script."""

    when: Patterns = ()
    """It is tried only if one of these is found. With none, it always is."""
    before: str = ""
    """Python that runs before the script, in its process."""
    variables: dict[str, str] = Field(default_factory=dict)
    """Environment variables, set before the runtime is imported."""


class Switch(Variant):
    """Turns off one compiler stage or library. `when` is looked for in the script."""

    title: str
    """What people call the part, as in "Goes away without XLA"."""
    path: str | None = None
    """Where that part lies in the repository. It chooses the component and the route, as a crash's file does."""


class Fallback(Variant):
    """For a script that a newer release refuses. `when` is looked for in the traceback."""

    packages: tuple[str, ...] = ()
    """Installed beside the runtime."""
    since: str = "0"
    """The first release that needs it. A report on this release or a later one is meant for it, and gets none."""
    note: str
    """What the comment says of a run that used it, such as "with tf-keras"."""


class Judging(Section):
    modules: tuple[str, ...] = ()
    """Modules besides `module` that count as the runtime when a script calls them."""
    wrappers: tuple[str, ...] = ()
    """Calls that only wrap or feed the call in question, such as `compile`, even when a title names them."""
    references: tuple[str, ...] = ()
    """Words by which a script labels a value that is right, besides `numpy`, `eager`, `expected` and the like."""
    subjects: tuple[str, ...] = ()
    """Words by which it labels the value that should equal that one, besides `compiled`, `actual` and the like."""
    stock_wording: Patterns = ()
    """Text that many unrelated errors share, and that so identifies none."""
    internal_errors: Patterns = ()
    """Exceptions that are the runtime's own assertions. A group named `place` picks out the source file."""
    removed_api: Patterns = ()
    """The runtime's own errors for a name or an argument that it no longer has."""
    setup_warnings: Patterns = ()
    """Warnings that speak of the reporter's machine, and of no fault that a script could show."""
    gpu_in_use: Patterns = ()
    """What in a log shows that the reporter's run had a GPU, so that a clean CPU run is no all-clear."""
    harmless_variables: tuple[str, ...] = ()
    """Variables that scripts set before the import, and that change no result. Such a script can still be forked."""
    switches: dict[str, Switch] = Field(default_factory=dict)
    """By id, the narrowest first."""
    fallback: Fallback | None = None

    @cached_property
    def all_references(self) -> frozenset[str]:
        return frozenset((*_REFERENCES, *self.references))

    @cached_property
    def all_subjects(self) -> frozenset[str]:
        return frozenset((*_SUBJECTS, *self.subjects))
