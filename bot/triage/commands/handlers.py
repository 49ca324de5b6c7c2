"""Carries out the commands that have not been answered yet, with one reply for each comment."""

from collections.abc import Callable
from functools import partial

from bot.comments.inert import code, listed
from bot.comments.render import render
from bot.config.layers import suggestion
from bot.triage import corrections
from bot.triage.case import Case
from bot.triage.commands import arguments, closing, correcting, runs, transfer
from bot.triage.commands.requests import Refused, Request
from bot.triage.decisions import MAX_ASSIGNEES, existing_label, original, overtaken, why_no_original
from bot.triage.draft import Draft, Message, Why
from bot.triage.label_names import label_names
from bot.triage.plan import COMMAND_RULE
from bot.triage.results import digest

Handler = Callable[[Case, Draft, Request, str], str]  # returns the answer, or raises `Refused`


def apply(case: Case, draft: Draft) -> None:
    for request in case.requests:
        if request.pending:
            answers = [_answer(case, draft, request, name, argument) for name, argument in request.commands]
            reply = correcting.on_the_record(case, draft, request, "\n\n".join(dict.fromkeys(answers)))
            # A transfer is answered where the issue arrives, and an adoption once its script has been run.
            if request.reply_key and all(answers):
                why = Why(COMMAND_RULE, f"the answer to {request.by}")
                draft.replies.append(Message(request.reply_key, reply, why))


def _answer(case: Case, draft: Draft, request: Request, name: str, argument: str) -> str:
    if request.is_maintainer or name == "help" or (name == "repro" and case.issue.is_by(request.by)):
        try:
            return _HANDLERS[name](case, draft, request, argument)
        except Refused as refusal:
            draft.refusals.setdefault(request.key, str(refusal))
            return str(refusal)
    who = "the reporter and maintainers" if name == "repro" else "maintainers"
    return f"`/{name}` is for {who} (the triage role or a higher one), so nothing was changed."


def _assigned(case: Case, draft: Draft) -> dict[str, str]:
    """By lower-case login, once the commands so far are carried out."""
    people = {login.lower(): login for login in (*draft.assignees, *case.issue.assignees)}
    return {key: login for key, login in people.items() if login not in draft.unassign}


def _assign(case: Case, draft: Draft, request: Request, argument: str) -> str:
    people = arguments.logins(argument, request.by)
    if people is None or len(people) > MAX_ASSIGNEES:
        return f"Name up to {MAX_ASSIGNEES} people, as in `/assign @octocat`."
    why, answers, added = Why(COMMAND_RULE, f"/assign by {request.by}"), [], []
    for typed in people:
        login = next((login for login in case.issue.assignees if login.lower() == typed.lower()), typed)
        if overtaken(request, login, case.facts.history):
            answers.append(f"The assignment of {code(login)} has been changed since, and stays as it is.")
        elif login.lower() not in _assigned(case, draft) and len(_assigned(case, draft)) >= MAX_ASSIGNEES:
            answers.append(f"There is no room for {code(login)}: GitHub allows {MAX_ASSIGNEES} assignees.")
        elif not case.facts.repository.is_assignable(login):
            answers.append(f"{code(login)} cannot be assigned in this repository.")
        else:
            draft.unassign.pop(login, None)
            draft.assignees[_assigned(case, draft).get(login.lower(), login)] = why
            added.append(login)
    if not added:
        raise Refused(" ".join(answers))
    replaced = [login for login in case.decisions.our_assignees if login not in draft.unassign]
    draft.unassign |= dict.fromkeys(replaced, why)
    in_place = f" in place of {listed(replaced)}" if replaced else ""
    return " ".join([f"Assigned {listed(added)}{in_place}.", *answers])


def _unassign(case: Case, draft: Draft, request: Request, argument: str) -> str:
    people = arguments.logins(argument, request.by)
    if people is None or len(people) > MAX_ASSIGNEES:
        return f"Name up to {MAX_ASSIGNEES} people, as in `/unassign @octocat`."
    answers = []
    for typed in people:
        login = _assigned(case, draft).get(typed.lower())
        if login is None:
            answers.append(f"{code(typed)} is not assigned.")
        elif overtaken(request, login, case.facts.history):
            answers.append(f"The assignment of {code(login)} has been changed since, and stays as it is.")
        else:
            draft.assignees.pop(login, None)
            draft.unassign[login] = Why(COMMAND_RULE, f"/unassign by {request.by}")
            answers.append(f"Unassigned {code(login)}.")
    return " ".join(answers)


def _label(case: Case, draft: Draft, request: Request, argument: str) -> str:
    """Only the words: the labels themselves are among the decisions, which every rule must see."""
    existing, answers, is_done = case.facts.repository.labels, [], False
    for typed, add in arguments.labels(argument, label_names(existing)):
        label = existing_label(typed, case.facts)
        if label is None:
            hint = suggestion(typed, existing or (), quote=code)
            answers.append(f"This repository has no label {code(typed)}.{hint}")
        elif overtaken(request, label, case.facts.history):
            answers.append(f"{code(label)} has been changed since, and stays as it is.")
        else:
            answers.append(f"{'Added' if add else 'Removed'} {code(label)}.")
            is_done = True
    if not is_done:
        raise Refused(" ".join(answers) or "Name a label, as in `/label bug`, or `/label -bug` to remove it.")
    return " ".join(answers)


def _duplicate(case: Case, draft: Draft, request: Request, argument: str) -> str:
    number = original(argument, case.facts)
    if not number:
        return "Name another issue of this repository: `/duplicate #123`."
    if clause := why_no_original(number, case.facts):
        raise Refused(f"Nothing was marked, since {clause}.")
    answer = f"Duplicate of #{number}"  # GitHub itself marks an issue as a duplicate on these very words
    if not request.reply_key:
        why = Why(COMMAND_RULE, f"/duplicate by {request.by}")
        draft.replies.append(Message(f"duplicate:{digest(request.key)}", answer, why))
    return answer


def _quiet(case: Case, draft: Draft, request: Request, argument: str) -> str:
    if argument.lower() == "off":
        return "Reprobot is looking after this again."
    return "From now on Reprobot only answers commands here. `/quiet off` ends that."


def _retriage(case: Case, draft: Draft, request: Request, argument: str) -> str:
    if case.issue.locked or not case.issue.open:
        return "This is closed or locked, so it is not triaged."
    return "Triaged again. What people have decided here stands."


def _help(case: Case, draft: Draft, request: Request, argument: str) -> str:
    return render("help.md")


_HANDLERS: dict[str, Handler] = {
    "repro": runs.repro,
    **{name: partial(correcting.correct, name) for name in corrections.NAMES},
    "test": runs.suite,
    "retriage": _retriage,
    "assign": _assign,
    "unassign": _unassign,
    "label": _label,
    "duplicate": _duplicate,
    "close": closing.close,
    "transfer": transfer.transfer,
    "quiet": _quiet,
    "help": _help,
}
