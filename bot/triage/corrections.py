"""What maintainers have corrected on a report: its statement, its script, or a verdict that they took back.

A correction is kept in the Plan, and hidden in our answer to it, where a command with no database finds it.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, get_args

from pydantic import TypeAdapter

from bot.claims.statement import EXAMPLES, UnreadableStatement, read_statement
from bot.comments.render import render
from bot.triage.commands.parsing import script_under_repro
from bot.triage.commands.requests import Refused, Request
from bot.triage.facts import Correction, CorrectionName, Facts, RunRecord
from bot.triage.results import digest

NAMES: tuple[CorrectionName, ...] = get_args(CorrectionName)
UNDO = "off"
LONGEST_ADOPTED = 30_000  # characters, escapes included, so that it fits into our answer

_HIDDEN = re.compile(r"<!-- corrected: ([\w+/=]+) -->")
_CORRECTIONS = TypeAdapter(list[Correction])


class NotRunYet(Exception):
    """The script that is to be adopted, which has no result yet."""


@dataclass(frozen=True)
class Corrections:
    made: tuple[Correction, ...] = ()  # oldest first, with those that undo another
    held_up: dict[str, Refused | NotRunYet] = field(default_factory=dict)  # pending ones, by their keys

    @classmethod
    def of(cls, facts: Facts, requests: Sequence[Request]) -> Self:
        made, held_up = {one.key: one for one in (*_hidden_in(facts), *facts.corrections)}, {}
        for request in requests:
            for name, argument in request.commands if request.pending and request.is_maintainer else ():
                if name in NAMES and (key := key_of(request, name, argument)) not in made:
                    try:
                        value = _value(facts, requests, request, name, argument)
                        made[key] = Correction(key, name, value, request.by, request.at)
                    except (Refused, NotRunYet) as cause:
                        held_up[key] = cause
        return cls(tuple(sorted(made.values(), key=lambda one: one.at)), held_up)

    def in_force(self, name: CorrectionName) -> Correction | None:
        """A new statement or script asks for a new verdict, and so ends a withdrawal."""
        ends = (one for one in reversed(self.made) if one.name == name or (name == "withdraw" and one.value))
        last = next(ends, None)
        return last if last and last.name == name and last.value is not None else None

    def value(self, name: CorrectionName) -> str | None:
        return found.value if (found := self.in_force(name)) else None


def key_of(request: Request, name: str, argument: str) -> str:
    return f"{request.key}:{digest(name, argument, request.at.timestamp())}"


def hidden(corrections: Iterable[Correction]) -> str:
    """The first line of our answer."""
    text = json.dumps(_CORRECTIONS.dump_python(list(corrections), mode="json"))
    return f"<!-- corrected: {base64.b64encode(text.encode()).decode()} -->"


def _hidden_in(facts: Facts) -> Iterator[Correction]:
    for comment in facts.comments:
        if comment.key and (found := _HIDDEN.match(comment.body)):
            with suppress(ValueError):  # someone with write access has edited it
                yield from _CORRECTIONS.validate_python(json.loads(base64.b64decode(found[1])))


def _value(
    facts: Facts, requests: Sequence[Request], request: Request, name: str, argument: str
) -> str | None:
    if facts.issue.is_pull_request:
        raise Refused(f"`/{name}` is for issues. Say it on the one that this fixes.")
    if argument.lower() == UNDO:
        return None
    if name == "expect":
        try:
            return str(read_statement(argument))
        except UnreadableStatement:
            raise Refused(render("statements.md", examples=EXAMPLES)) from None
    if name == "adopt":
        return adoptable(_supplied_script(facts, requests, request, argument), facts.runs)
    if argument:
        raise Refused("Write `/withdraw` to take the verdict back, or `/withdraw off` to undo that.")
    return ""


def _supplied_script(facts: Facts, requests: Sequence[Request], asked: Request, named: str) -> str:
    """The last one before the command, or the one that the dashboard names by its digest."""
    bodies, times = {one.id: one.body for one in facts.comments}, {one.key: one.at for one in requests}
    scripts: dict[str | None, str | None] = {
        one.key: script_under_repro(bodies.get(one.comment_id or 0, ""))
        for one in requests
        if one.is_maintainer
    }
    for record in facts.runs:  # as it was run, since its comment may have been edited
        if record.request.supplied and (key := record.request.command):
            scripts[key], times[key] = record.request.supplied, times.get(key, record.at)
    found = [
        source
        for key in sorted(times, key=times.__getitem__)
        if (source := scripts.get(key)) and (digest(source) == named if named else times[key] <= asked.at)
    ]
    if not found:
        raise Refused(
            "There is no script to adopt. Write `/repro` with one in a code block under it, and then `/adopt`."
        )
    return found[-1]


def adoptable(source: str, runs: Sequence[RunRecord]) -> str:
    """Any script can pass, so only one that was seen to fail may stand for a report."""
    if len(json.dumps(source)) > LONGEST_ADOPTED:
        raise Refused(f"That script is too long to adopt. The limit is {LONGEST_ADOPTED:,} characters.")
    its_runs = [record for record in runs if record.request.supplied == source]
    if any(record.final_verdict and record.final_verdict.newest_failure for record in its_runs):
        return source
    if not its_runs or any(record.goes_on for record in its_runs):
        raise NotRunYet(source)
    raise Refused("That script has not been seen to fail, so it cannot stand for the report.")
