"""What the judge says of one build."""

from dataclasses import dataclass

from bot.claims.anchor import Symptom
from bot.claims.record import Raised
from bot.findings import Reason

HEAP_FLAT = "keeps its heap flat in the loop"


@dataclass(frozen=True)
class Ruling:
    """What one build is worth: it shows a symptom, or proves nothing for a reason, or else is clear of it."""

    symptom: Symptom | None = None
    reason: Reason | None = None
    evidence: str | None = None  # our own words, which follow "the script"
    wish: str | None = None  # the quote that it fulfils
    refusal: Raised | None = None  # what it raises in place of the fault

    @property
    def is_clear(self) -> bool:
        return not (self.symptom or self.reason)
