"""Who has a claim on the issue: by the place of its crash, its paths, labels or words, or as an owner."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bot.config.patterns import compile_paths
from bot.triage.case import Case
from bot.triage.codeowners import read_codeowners
from bot.triage.draft import Claim, Draft, Why
from bot.triage.label_names import plain
from bot.triage.labelling import among, want
from bot.triage.rules import labels, learned, owners

RULE = "routes"


def apply(case: Case, draft: Draft) -> None:
    is_pull_request = case.issue.is_pull_request
    crash = [case.crash_path] if case.crash_path else []
    paths = case.issue.changed_paths if is_pull_request else case.report.source_paths
    source = "it changes" if is_pull_request else "its log names"

    # We replace our assignee only once, so not while the run may yet find memory corruption.
    is_final = case.results.standing is not None and case.results.standing.state != "running"
    for name, path in _by_paths(case, crash):
        _take(case, draft, name, f"a run points to {path}", displaces=is_final)
    draft.claims += _code_owners(case, crash, "a run points to", displaces=is_final)
    for name, path in _by_paths(case, paths):
        _take(case, draft, name, f"{source} {path}")
    if not is_pull_request:
        for name, reason in (*_by_labels(case, draft), *_by_words(case, draft)):
            _take(case, draft, name, reason)
    draft.claims += _code_owners(case, paths, source)
    if not is_pull_request:
        draft.claims += [*owners.of_modules(case, draft), *owners.suggest(case, draft)]
        draft.claims.append(Claim(case.config.assignees, Why(RULE, "the pool for new issues")))
    draft.claims += _code_owners(case, [*crash, *paths], "it concerns", of_everything=True)
    if not draft.is_security_report:  # a label would repeat what the report says
        _add_labels(case, draft)


def _add_labels(case: Case, draft: Draft) -> None:
    """The config's labels take the place of learned ones of the same family."""
    for name, reason in draft.routes.items():
        for label in route.labels if (route := case.config.all_routes.get(name)) else ():
            want(case, draft, [label], Why(labels.RULE, f"route {name}: {reason}"), firm=True)
    if model := case.model:
        families = set(map(model.family_of, draft.firm_labels))
        for label in [label for label, why in draft.labels.items() if why.rule == learned.RULE]:
            if label not in draft.firm_labels and model.family_of(label) in families:
                del draft.labels[label]


def _by_labels(case: Case, draft: Draft) -> Iterator[tuple[str, str]]:
    """A label that is too unsure to add is still a better guide than the pool, unless a person took it off."""
    likely = [label for label in draft.likely_labels if plain(label) not in case.decisions.settled_labels]
    known = (*case.decisions.their_labels, *draft.labels, *likely)
    for name, route in case.config.all_routes.items():
        if route.labelled and (label := next(filter(among([route.labelled]), known), None)):
            yield name, f"it belongs under {label}"


def _take(case: Case, draft: Draft, name: str, reason: str, *, displaces: bool = False) -> None:
    if name not in draft.routes:
        draft.routes[name] = reason
        route = case.config.all_routes[name]
        draft.claims.append(Claim(route.assignees, Why(RULE, f"route {name}: {reason}"), displaces))
        if route.comment and case.issue.is_pull_request:
            draft.sections.append(route.comment)


def _by_paths(case: Case, paths: Sequence[str]) -> list[tuple[str, str]]:
    """Routes, each with a path of its own. Each path votes for its narrowest route."""
    globs = {name: route.paths for name, route in case.config.all_routes.items()}
    first: dict[str, str] = {}
    votes: Counter[str] = Counter()
    for path, names in covering(globs, paths):
        votes[names[0]] += 1
        for name in names:
            first.setdefault(name, path)
    if case.issue.is_pull_request:
        return sorted(first.items(), key=lambda item: -votes[item[0]])
    return list(first.items())  # a log's paths come most telling first


def covering(globs: Mapping[str, Sequence[str]], paths: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each path that some glob covers, with the names of those globs, the narrowest first."""
    named = [(name, glob) for name, own in globs.items() for glob in own]
    named.sort(key=lambda entry: -len(entry[1].replace("*", "")))
    patterns = compile_paths(tuple(glob for _, glob in named))
    for path in paths:
        if matching := patterns.matching(path):
            yield path, [named[index][0] for index in sorted(matching)]


def _by_words(case: Case, draft: Draft) -> Iterator[tuple[str, str]]:
    for name, route in case.config.all_routes.items():
        hits = [(hit.line, hit.item) for hit in draft.checklist if hit.checklist in route.symptoms]
        hits = hits or [(found.line.number, found.item) for found in case.statements.find(route)]
        if hits:
            line, item = hits[0]
            yield name, f"{f'line {line}' if line else 'the title'} matches {item!r}"


def _code_owners(
    case: Case, paths: Sequence[str], source: str, *, displaces: bool = False, of_everything: bool = False
) -> list[Claim]:
    """A line that covers every file says nothing of this one, so its owners come after the pool."""
    text = case.facts.repository.codeowners
    if not (paths and text and case.config.codeowners):
        return []
    owners = read_codeowners(text)
    claims: dict[int, Claim] = {}
    votes: Counter[int] = Counter()
    for path in paths:
        rule = owners.of(path)
        if rule and rule.covers_everything == of_everything:
            votes[rule.line] += case.issue.is_pull_request
            why = Why(RULE, f"CODEOWNERS line {rule.line}: {source} {path}")
            claims.setdefault(rule.line, Claim(rule.people, why, displaces))
    return [claims[line] for line, _ in votes.most_common()]
