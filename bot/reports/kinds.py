"""What kind of report it is. A dropdown left at its first option says little, so the text can overrule it."""

import re
from collections.abc import Sequence

from bot.config.profile import Profile
from bot.config.reading import Kind
from bot.reports.passages import Passage

_CHOICES: dict[str, Kind] = {
    "doc": "docs", "feature": "feature", "enhancement": "feature", "build": "build/install",
    "install": "build/install", "performance": "performance", "support": "support", "question": "support",
    "bug": "bug",
}  # fmt: skip
_TAG = re.compile(r"\W*+([a-z/ ]{3,20}?)(?: request| report)? ?[\]:)]")
_INSTALL = (
    r"no matching distribution found|could not find a version that satisfies|could not install packages",
    r"dll load failed|failed building wheel|resolutionimpossible|is not a supported wheel",
    r"build did not complete|failed to build$|cmake error|undefined reference to|unresolved external symbol",
    r"fatal +error(?: c1083)?: .*(?:no such file|cannot open include|file not found)",
    r"^\S*error: .*/build(?:\.bazel)?:\d",
)
_CANNOT = (
    r"\b(?:can.?t|can ?not|unable to|fail\w* to|not able to|error (?:\w+ )?(?:when|while|on|in)|trouble) "
)
_INSTALL_TITLE = (
    _CANNOT + r"(?:(?:pip )?install|import(?:ing)?$|(?:build|compil)\w* .*(?:cmake|bazel|librar))",
    r"\b(?:build|install|installation|import) (?:fail|error|issue|problem|broken)",
    r"\bfrom source\b|\b(?:bazel|cmake) build",
)
_REQUEST = (
    r"(?:^\W*|this is (?:\w+ ){0,2}an? |as an? )feature request",
    r"\bwould be (?:\w+ )?(?:nice|great|good|useful|helpful)|\bany plans?\b|possible to add",
    r"\b(?:i|we)(?:.d| would) (?:like|love) to (?:see|have|request|propose|add)|\b(?:i|we) propose|proposal",
    r"\b(?:please|(?:could|can) (?:you|we)) (?:add|support|provide|consider|publish)",
)
_REQUEST_TITLE = (
    r"^\W*(?:add|allow|support|implement|provide|expose|enable|request|option)\b|\bsupport$|feature request",
)
_BEHAVES_OTHERWISE = (
    r"\b(?:differ|contrary|contradict|violat|despite|unlike|disagree|ignor|returns|gives|accepts|raises|silently)",
    r"(?:not|n.t) (?:\w+ )?(?:match|follow|behave|support|respect|check|raise|accept)",
)
_QUESTION = (
    r"\bhow (?:to|do|can|should|(?:i|we) can)\b|\bis there (?:a |any ?)way|\bis it possible",
    r"\bwant to (?:ask|know)|\bwhere (?:should|can|do) |\bcan tell me|^(?:does|can|will) .*\?",
)
_DOCS_TITLE = (r"\b(?:typos?|docstrings?|documentation|docs?|(?:broken|dead) links?|readme)\b",)
_ERRATUM = (
    r"feature request|\btypos?\b|\b(?:broken|dead) links?",
    r"^\W*(?:add|allow|improve) (?:an? )?(?:better )?\w+ (?:for|to|when|message)",
)
_QUESTION_TITLE = (r"^\W*(?:how|what|where|which|is (?:there|it)|can (?:i|we)|does|question)\b",)
_SLOW_TITLE = (r"\b(?:slow(?:er|down|ly)?|performance|latency|throughput)\b",)
_ASKED_OF_A_BUG = (r"(?:current|expected|actual) behavio|what happened|to reproduce|^description$",)
_CRASH = (
    r"segmentation fault|segfault|core dumped|check failed|floating point exception|sig(?:segv|abrt|fpe)",
)
_FAULT = (
    r"error|exception|\b(?:crash|abort|fail|bug\b|wrong|incorrect|inconsisten|unexpected|broken)",
    r"\b(?:leak|hang|nan\b|segfault|stuck|fix\b|solve)",
    r"(?:not|n.t) work|\b(?:cannot|can.t|unable to|overflow|mismatch|regression)",
)


def read_kind(
    title: str,
    choice: str,
    headings: Sequence[str],
    prose: Passage,
    log: Passage,
    profile: Profile,
    has_script: bool = False,
) -> Kind | None:
    heading = Passage([title])
    tag = _TAG.match(title.lower())
    chosen = (
        _chosen(choice.lower().partition("\n")[0]) or _chosen(tag[1] if tag else "") or _of_template(headings)
    )
    asks = prose.has(_REQUEST) or heading.has(_REQUEST + _REQUEST_TITLE)
    crashes = log.has(_CRASH)
    if not (crashes and has_script) and (chosen == "docs" or (chosen == "feature" and asks)):
        return chosen
    signs = _INSTALL + profile.reading.install_signs
    install_titles = _INSTALL_TITLE + profile.reading.install_titles
    if not crashes and (log.has(signs) or prose.has(signs) or heading.has(signs + install_titles)):
        return "build/install"
    if crashes and chosen in {"feature", "docs", "support", None}:
        return "bug"
    # "`add` ignores its dtype, unlike the docs say" is no request, whatever words it shares with one.
    shows_fault = (
        has_script and heading.has(_FAULT + _BEHAVES_OTHERWISE) and not heading.has(_REQUEST + _ERRATUM)
    )
    if shows_fault and (
        chosen == "bug" or (chosen is None and not heading.has(_QUESTION_TITLE + _SLOW_TITLE))
    ):
        return "bug"
    if chosen == "bug" and not crashes and not heading.has(_FAULT):
        return _not_a_bug(heading, prose, log) or chosen
    if chosen:
        return chosen
    guesses: tuple[tuple[Kind, bool], ...] = (
        ("docs", heading.has(_DOCS_TITLE)),
        ("feature", heading.has(_REQUEST + _REQUEST_TITLE)),
        ("support", heading.has(_QUESTION_TITLE + _QUESTION)),
        ("performance", heading.has(_SLOW_TITLE)),
        ("bug", heading.has(_FAULT)),
        ("feature", asks),
        ("bug", log.has(_FAULT) or prose.has(_CRASH)),
        ("support", title.rstrip().endswith("?") or prose.has(_QUESTION)),
        ("bug", not choice and Passage(headings).has(_ASKED_OF_A_BUG)),
        ("bug", prose.has(_FAULT) and not prose.has((r"\?",))),
        ("bug", has_script),
    )
    return next((kind for kind, holds in guesses if holds), None)


def _not_a_bug(heading: Passage, prose: Passage, log: Passage) -> Kind | None:
    if heading.has((*_REQUEST, "feature request")):
        return "feature"
    if heading.has(_DOCS_TITLE):
        return "docs"
    asks = heading.has(_QUESTION_TITLE) or (prose.has(_QUESTION) and not prose.has(_FAULT))
    return "support" if asks and not log.has(_FAULT) else None


def _chosen(choice: str) -> Kind | None:
    return next((kind for word, kind in _CHOICES.items() if re.search(rf"\b{word}(?!ker)", choice)), None)


def _of_template(headings: Sequence[str]) -> Kind | None:
    """A template or form for one kind of report gives itself away by what it asks."""
    asked = " ".join(headings).lower()
    if "the feature" in asked or "feature request" in asked:
        return "feature"
    if "doc issue" in asked or "with the issue" in asked:
        return "docs"
    return "bug" if "the bug" in asked else None
