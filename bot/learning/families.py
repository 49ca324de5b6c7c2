"""Sorts a repository's labels into families, and tells those that a report's text cannot decide."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

_PREFIX = re.compile(r"\W*(?:([^\W\d][\w ]*?) ?(?:::?|/| - )|([A-Z])-|(\d+) ?[-:] )\s*(?=\S)")
_STATE_PREFIX = re.compile(
    r"stat(e|us)?|stage|prio(rity)?|p|s|e|sev(erity)?|urgency|impact|triaged?|needs?|resolution|closed?|lifecycle"
    r"|difficulty|effort|size|cla|review|milestone|release( notes)?|backport|sprint|workflow|awaiting|waiting"
)
_STATE_WORDS = re.compile(
    r"\b(p\d|prio(rity)?|sev(erity|\d)|urgent|critical|blocke[rd]|blocking|(un)?triaged?|needs?|a?waiting|pending"
    r"|review(ed)?|(un)?confirmed|approved|accepted|rejected|fixed|resolved|closed?|ready|in progress|wip|on hold"
    r"|backlog|planned|actionable|easy|hard|beginner|welcome|wanted|(un)?reproduc\w+|workaround|keep|frozen"
    r"|locked|merged?|backport|sprint\w*|regression|security|info(rmation)? (needed|required)|investigat\w+)\b"
)
# These are people's to give under any prefix.
_JUDGEMENTS = re.compile(
    r"\b(duplicate|invalid|won.?t ?fix|not a bug|(as|by) (intended|design)|spam|stale|good first|help wanted)\b"
)
_VERSION = re.compile(r"\d\.\d|nightly")
_MOST_OVERLAP = 0.1  # the share of a label's issues that may also have another of its family
_LEAST_SHARE = 0.5  # of the issues, for bare labels to make a family


def prefix_of(label: str) -> str | None:
    """`comp` of `comp:xla`, `A` of `A-parser`, and `00` for any label that is numbered like `04 - Docs`."""
    found = _PREFIX.match(label)
    return found and ("00" if found[3] else (found[1] or found[2]).lower())


def bare_name(label: str) -> str:
    found = _PREFIX.match(label)
    return label[found.end() :] if found else label


def is_left_to_people(label: str) -> bool:
    """Whether it tells of status, priority or someone's judgement. A version is read, so it is not guessed either."""
    prefix, words = prefix_of(label), re.sub(r"[-_:/]", " ", label.lower())
    if _JUDGEMENTS.search(words) or _VERSION.search(words):
        return True
    return bool(
        _STATE_WORDS.search(words) if prefix in {None, "00"} else _STATE_PREFIX.fullmatch(prefix or "")
    )


def find_families(labels: Iterable[str], issues: Sequence[Collection[str]]) -> dict[str, str]:
    """The family of each label: its prefix, or the bare labels that it excludes, or else itself alone."""
    families = {label: prefix_of(label) or label for label in labels}
    bare: defaultdict[str, set[int]] = defaultdict(set)
    for place, given in enumerate(issues):
        for label in given:
            if label in families and not prefix_of(label):
                bare[label].add(place)
    members, covered = _excluding_each_other(bare)
    if len(members) > 1 and len(covered) >= _LEAST_SHARE * len(issues):
        families |= dict.fromkeys(members, " | ".join(members[:3]))
    return families


def _excluding_each_other(issues_of: Mapping[str, set[int]]) -> tuple[list[str], set[int]]:
    members: list[str] = []
    covered: set[int] = set()
    for label, uses in Counter({label: len(issues_of[label]) for label in sorted(issues_of)}).most_common():
        if len(issues_of[label] & covered) <= _MOST_OVERLAP * uses:
            members.append(label)
            covered |= issues_of[label]
    return members, covered
