"""`/repro` and `/test`: each asks for a run, and returns its answer."""

import re
from dataclasses import replace

from bot.comments.inert import code, listed
from bot.config.layers import suggestion
from bot.findings import Device
from bot.triage.case import Case
from bot.triage.commands import arguments
from bot.triage.commands.parsing import script_under_repro
from bot.triage.commands.requests import Refused, Request
from bot.triage.draft import Draft
from bot.triage.facts import RunRequest

MAX_VERSIONS = 5  # named in one command
MAX_SCRIPT_CHARACTERS = 65_536  # as many as a comment can hold
_VERSION = re.compile(
    r"v?(\d{1,4}\.\d{1,4}(?:\.\d{1,4})?(?:(?:a|b|rc)\d{1,3}|\.dev\d{1,10})?)|(latest|nightly)", re.ASCII
)


def repro(case: Case, draft: Draft, request: Request, argument: str) -> str:
    versions, device, others = _read(argument)
    if others or len(versions) > MAX_VERSIONS:
        return f"`/repro` takes up to {MAX_VERSIONS} versions and `gpu`, as in `/repro 1.2 nightly gpu`."
    supplied = _supplied_script(case, request)
    if not (case.report.script or supplied) or case.issue.is_pull_request:
        raise Refused(
            "There is no script here to run. The reporter can add one to the issue, in a code block."
        )
    require_runs(case, device)
    if not request.is_maintainer:
        _require_reporters_right(case, draft, request, device)
    run = RunRequest("", "repro", versions, device, reason=f"/repro by {request.by}")
    if supplied:
        return start(case, draft, request, replace(run, supplied=supplied), "your script")
    return start(case, draft, request, replace(run, script=case.script_key), "the script")


def _supplied_script(case: Case, request: Request) -> str | None:
    """A maintainer's script under the command. What a reporter posts is read as part of their report."""
    comment = next((one for one in case.facts.comments if one.id == request.comment_id), None)
    source = script_under_repro(comment.body) if comment and request.is_maintainer else None
    is_the_reports = source and case.report.script and source.strip() == case.report.script.source.strip()
    return None if is_the_reports else source


def suite(case: Case, draft: Draft, request: Request, argument: str) -> str:
    versions, device, areas = _read(argument)
    known = case.profile.suite.areas
    if not known:
        return f"Reprobot has no test suite for {case.profile.title}."
    unknown = [area for area in areas if area not in known]
    if unknown or not areas or len(versions) > MAX_VERSIONS:
        if unknown:
            fault = f"There is no area {code(unknown[0])}.{suggestion(unknown[0], known, quote=code)}"
        else:
            fault = f"Name an area, and up to {MAX_VERSIONS} versions, as in `/test smoke`."
        return f"{fault} The areas: {listed(known)}."
    require_runs(case, device)
    run = RunRequest("", "suite", versions, device, areas, reason=f"/test by {request.by}")
    return start(case, draft, request, run, f"the {listed(areas)} tests")


def _read(argument: str) -> tuple[tuple[str, ...], Device, tuple[str, ...]]:
    words = [word for word in arguments.words(argument.lower()) if word not in {"on", "and", "please", "cpu"}]
    versions = {word: match[1] or match[2] for word in words if (match := _VERSION.fullmatch(word))}
    others = tuple(word for word in words if word not in versions and word != "gpu")
    return tuple(dict.fromkeys(versions.values())), "gpu" if "gpu" in words else "cpu", others


def require_runs(case: Case, device: Device = "cpu") -> None:
    if device == "gpu" and case.config.repro.gpu == "never":
        raise Refused("GPU runs are turned off here.")
    if not case.facts.can_run:
        raise Refused("This installation of Reprobot does not start runs.")


def _require_reporters_right(case: Case, draft: Draft, request: Request, device: Device) -> None:
    settings = case.config.repro
    if settings.automatic != "anyone" or case.hands_off:
        raise Refused("Here only a maintainer can start a run.")
    if device == "gpu" and settings.gpu == "approval":
        raise Refused("Only a maintainer can start a run on a GPU.")
    runs = [*draft.runs, *(record.request for record in case.facts.runs if record.request.key != request.key)]
    if sum((run.requested_by or "").lower() == request.by.lower() for run in runs) >= settings.reruns:
        raise Refused(
            f"A reporter can ask for {settings.reruns} runs on one issue. A maintainer can start more."
        )


def start(case: Case, draft: Draft, request: Request, run: RunRequest, what: str) -> str:
    on_versions = f" on {listed(run.versions)}" if run.versions else ""
    with_gpu = " with a GPU" if run.device == "gpu" else ""
    promise = f"Queued {what}{on_versions}{with_gpu}."
    if case.main_comment_was_deleted:
        promise += " Reprobot's comment here was deleted, so the result will be in the dashboard only."
    same = [record for record in case.facts.runs if _same_work(record.request, run)]
    key = _key(request, run, case, draft)
    if any(record.request.key == key for record in same):  # started already, but not yet answered
        return promise
    waiting = [record.request.key for record in same if record.state == "awaiting-approval"]
    if waiting:
        draft.approved_runs += [other for other in waiting[-1:] if other not in draft.approved_runs]
        return promise
    if any(record.goes_on for record in same) or any(_same_work(other, run) for other in draft.runs):
        return "That run is already under way."
    draft.runs.append(replace(run, key=key, origin="command", command=request.key, requested_by=request.by))
    return promise


def _same_work(one: RunRequest, other: RunRequest) -> bool:
    names = ("kind", "versions", "device", "areas", "script", "supplied", "expected")
    return all(getattr(one, name) == getattr(other, name) for name in names)


def _key(request: Request, run: RunRequest, case: Case, draft: Draft) -> str:
    """The request's own key, with a number for each further run that it asks for."""
    taken = {other.key: other for other in (*draft.runs, *(record.request for record in case.facts.runs))}
    key, number = request.key, 1
    while key in taken and not _same_work(taken[key], run):
        number += 1
        key = f"{request.key}:{number}"
    return key
