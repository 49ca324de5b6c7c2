"""A report as the judge takes it: its script, its quotes, and what its words suggest."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from bot.claims import other_cases
from bot.claims.quotes import Quotes, read_quotes
from bot.claims.script import Script
from bot.claims.statement import Form, Statement, read_statement
from bot.config.profile import Profile
from bot.config.values import Claim
from bot.reports.model import Report, Suggestions
from bot.reports.suggestions import FATAL

Kind = Claim  # of a fault, as the config and a Verdict name it
_STATED: dict[Form, tuple[Kind, ...]] = {
    "runs": ("exception", "hang"),
    "raises": ("missing-error",),
    "prints": ("wrong-result",),
    "assert": ("wrong-result",),
    "no warning": ("warning",),
    "no leak": ("leak",),
}
_SILENCE = re.compile(r"(?i)\b(?:silent|warn)")
_CODE_NAME = re.compile(r"\b[A-Za-z]\w{2,}(?:_|[a-z][A-Z])\w{3,}")
_SEED = r"(?:seed|random[ _]?state)"
_FIXES_A_SEED = re.compile(rf"(?i)(?:{_SEED}|rng|key) ?[=(] ?\d")
_SEED_MATTERS = re.compile(
    r"(?i)\b(?:some|certain|particular|specific|single|few|rare|bad|failing|unlucky|problematic|this|these"
    r"|other|another|depends on the|only(?: [a-z]++){1,2})[ _`]{1,2}(?:[a-z]++[ _])?"
    rf"{_SEED}|{_SEED}[- ]dependent"
)


@dataclass(frozen=True, eq=False)
class Reading:
    report: Report
    words: Suggestions
    script: Script
    profile: Profile
    memory_cap: int
    on_gpu: bool = False
    statement: Statement | None = None
    original: "Reading | None" = None  # if the script is an edit of the report's

    @classmethod
    def of(cls, report: Report, profile: Profile, memory_cap: int, *, on_gpu: bool = False) -> "Reading":
        assert report.script and report.claims
        source, words = report.script.source, report.claims
        statement = read_statement(report.statement) if report.statement else None
        if statement:
            # A crash or a hang stands in the way of any result, but a leak only where it is stated.
            fatal = [kind for kind in words.kinds if kind in FATAL - {"leak"}]
            words = replace(words, kinds=tuple(dict.fromkeys([*_STATED[statement.form], *fatal])), asides=())
            source = f"{source.rstrip()}\n{statement}\n" if statement.form == "assert" else source
        script = Script(source, profile, "" if words.bare else report.title)
        return cls(report, words, script, profile, memory_cap, on_gpu, statement)

    def edited(self, source: str) -> "Reading":
        return replace(self, script=self.script.edited(source), original=self.original or self)

    @cached_property
    def quotes(self) -> Quotes:
        return self.original.quotes if self.original else read_quotes(self.report, self.script)

    @cached_property
    def has_untried_case(self) -> bool:
        return other_cases.has_untried_case(self.report.prose, self.script)

    @cached_property
    def needs_its_seed(self) -> bool:
        """Whether the script fixes a seed that was picked to show the fault. All its trials are then one sample."""
        said = f"{self.report.title_and_prose}\n{self.script.source}"
        return bool(_FIXES_A_SEED.search(self.script.code) and _SEED_MATTERS.search(said))

    @cached_property
    def may_want_a_warning(self) -> bool:
        """Whether a warning could be the fix, though the result stays the same."""
        return bool(_SILENCE.search(self.report.title_and_prose))

    @cached_property
    def shared_names(self) -> set[str]:
        """Names such as `max_pool` that are both in the report's words and in the script."""
        return set(filter(self.script.says, _CODE_NAME.findall(self.report.title_and_prose)))

    @property
    def lacks(self) -> str | None:
        """What the reporter's machine had, and ours has not."""
        return None if self.on_gpu and self.words.needs == "gpu" else self.words.needs

    @property
    def fatal(self) -> list[Kind]:
        """The suggested faults of which a report has nothing to quote."""
        return [kind for kind in self.words.kinds if kind in FATAL]

    def stresses(self, kind: Kind) -> bool:
        """Whether the title or a log suggests it, and not just a sentence, which may be an aside."""
        return kind in self.words.kinds and kind not in self.words.asides

    @property
    def fewest_turns(self) -> int:
        """Of a loop that can show a leak. Where nobody spoke of one, a short loop is more likely building something."""
        return 10 if "leak" in self.words.kinds else 200

    @property
    def may_leak(self) -> bool:
        if self.statement:
            return self.statement.form == "no leak"
        return self.words.bare or bool({"leak", "out-of-memory"} & set(self.words.kinds))
