"""`/expect`, `/adopt` and `/withdraw`: their answers, and the runs that they lead to."""

from bot.comments.inert import code, fence
from bot.triage.case import Case
from bot.triage.commands import runs
from bot.triage.commands.requests import Refused, Request
from bot.triage.corrections import NotRunYet, hidden, key_of
from bot.triage.draft import Draft, Message, Why
from bot.triage.facts import Correction, RunRequest
from bot.triage.plan import COMMAND_RULE
from bot.triage.results import digest

_UNDONE = {
    "expect": "took the statement back, so the report's own words count again",
    "adopt": "gave the report its own script again",
    "withdraw": "let Reprobot's verdict stand again",
}


def correct(name: str, case: Case, draft: Draft, request: Request, argument: str) -> str:
    """The correction itself is in the Case, since every rule must see it. No answer is given while it waits."""
    key, reason = key_of(request, name, argument), f"/{name} by {request.by}"
    match case.corrections.held_up.get(key):
        case NotRunYet(args=(source,)):
            runs.require_runs(case)
            runs.start(case, draft, request, RunRequest("", reason=reason, supplied=source), "it")
            return ""
        case Refused() as refusal:
            raise refusal
    answer = _deed(next(one for one in case.corrections.made if one.key == key))
    script = case.script_key
    is_known = any(
        one.request.is_usual and one.request.script == script and one.state not in {"cancelled", "failed"}
        for one in case.facts.runs
        if one.request.command != request.key
    )
    if case.report.script and case.facts.can_run and not (is_known or case.corrections.in_force("withdraw")):
        runs.start(case, draft, request, RunRequest("", reason=reason, script=script), "it")
        return f"{answer} The script is being run again."
    return answer


def on_the_record(case: Case, draft: Draft, request: Request, reply: str) -> str:
    """Hides a request's corrections in its reply. Those from the dashboard, which gets none, are posted."""
    made = [one for one in case.corrections.made if one.key.startswith(f"{request.key}:")]
    if not made or draft.is_private:
        return reply
    if not request.reply_key:
        scripts = [fence(one.value, "python", 5000) for one in made if one.name == "adopt" and one.value]
        body = "\n\n".join([hidden(made), *map(_deed, made), *scripts])
        why = Why(COMMAND_RULE, f"a correction by {request.by}")
        draft.replies.append(Message(f"corrected:{digest(made[0].key)}", body, why))
    return f"{hidden(made)}\n\n{reply}"


def _deed(correction: Correction) -> str:
    name, value, by = correction.name, correction.value, code(correction.by)
    if value is None:
        return f"{by} {_UNDONE[name]}."
    deeds = {
        "expect": f"stated when the fault is gone: {code(value, 400)}",
        "adopt": "made a supplied script the report's",
        "withdraw": "withdrew Reprobot's verdict",
    }
    return f"{by} {deeds[name]}. `/{name} off` undoes that."
