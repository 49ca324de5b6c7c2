"""The comment that goes with closing an issue. The dashboard's preview and the issue's job both word it here."""

from bot.comments.inert import code
from bot.comments.verdict import label, with_caveats
from bot.findings import Verdict


def fixed_note(verdict: Verdict, by: str, *, private: bool) -> str:
    """For a verdict of `fixed`. A `private` one names no build, since that would tell who is still exposed."""
    if private or verdict.fixing_run is None:
        return f"Closed as fixed, at the request of {code(by)}."
    paragraphs = [
        f"Closed as fixed in {label(verdict.fixing_run)}, at the request of {code(by)}.",
        with_caveats(verdict),
        "" if verdict.fixed_in == "release" else "The fix has been seen in no release yet.",
        "If it still fails for you on that build or a later one, please say so here.",
    ]
    return "\n\n".join(filter(None, paragraphs))


def duplicate_note(original: int, by: str, *, same_crash: bool) -> str:
    evidence = " The scripts of both reports fail in the same place." if same_crash else ""
    # GitHub itself marks an issue as a duplicate on these first words.
    return f"Duplicate of #{original}\n\nClosed at the request of {code(by)}.{evidence}"
