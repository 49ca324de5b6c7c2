"""A report's claims, as data. Runs store them, so a new field needs a default."""

from dataclasses import dataclass
from typing import Literal

from bot.config.values import Claim

Need = Literal["gpu", "platform", "debug-build"]


@dataclass(frozen=True)
class ChecklistHit:
    checklist: str
    item: str
    line: int  # 0 is the title
    text: str


@dataclass(frozen=True)
class QuotedError:
    type: str
    message: str = ""  # empty where the report only names the type


@dataclass(frozen=True)
class Quote:
    """Output that the report shows or mentions."""

    text: str
    wished: bool = False  # what should be printed, or what a working variant prints
    pasted: bool = True  # whole lines of a run, and not a value inside a sentence or a comment
    healthy: bool = False  # printed on the way to a quoted error, so that it shows no fault by itself


@dataclass(frozen=True)
class Claims:
    kinds: tuple[Claim, ...] = ()  # those that a run can test, the likeliest first
    hits: tuple[ChecklistHit, ...] = ()
    errors: tuple[QuotedError, ...] = ()  # that the reporter met
    wished_errors: tuple[QuotedError, ...] = ()
    warnings: tuple[str, ...] = ()
    outputs: tuple[Quote, ...] = ()  # the most reliable first
    needs: Need | None = None  # without it, a clean run is no all-clear
    needs_for_certain: bool = (
        False  # the report puts the fault there, so our values are not the ones in question
    )
    disagreement: bool = False  # two results should be equal
    precision: bool = False  # the last digits are the point
    corrupt_heap: bool = False
    bare: bool = False  # a script with no report, for which any failure of the runtime counts
