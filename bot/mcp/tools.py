"""The tools that an agent is offered. Their docstrings and fields are what its model reads."""

import asyncio
import itertools
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from bot.builds.libraries import find_profile
from bot.claims.statement import EXAMPLES, LONGEST_STATEMENT, read_statement
from bot.config.load import load_config
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.errors import InputError
from bot.findings import Verdict
from bot.jobs.runs.build_check import available
from bot.mcp import answers
from bot.mcp.answers import Answer
from bot.mcp.api_client import ApiClient, NotFound
from bot.reports.model import Report
from bot.reports.read import read_report, report_from_script
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings
from bot.triage.commands.runs import MAX_SCRIPT_CHARACTERS, MAX_VERSIONS
from bot.triage.facts import CorrectionName
from bot.triage.supplied_script import with_script

_POLL_SECONDS = 0.5
_WAIT_SECONDS = 45  # many clients give up on a call after a minute
_UNDER_WAY = {"queued", "running"}
_STATEMENTS = ", ".join(f"`{example}`" for example in EXAMPLES)

IssueName = Annotated[
    str, Field(pattern=r"^[\w-][\w.-]*/\.?[\w-][\w.-]*#[0-9]{1,9}$", description="As OWNER/REPO#NUMBER")
]


@dataclass(frozen=True)
class Tools:
    api: ApiClient
    lab: Lab
    config: Config
    profile: Profile
    settings: Settings
    shows_security: bool

    async def run_script(
        self,
        context: Context,
        script: Annotated[
            str | None,
            Field(max_length=MAX_SCRIPT_CHARACTERS, description="Python source. By default the issue's own."),
        ] = None,
        issue: IssueName | None = None,
        claim: Annotated[
            str | None,
            Field(
                max_length=4000,
                description="With no issue: what goes wrong, as a bug report says it. By default, a crash.",
            ),
        ] = None,
        versions: Annotated[
            tuple[str, ...],
            Field(
                max_length=MAX_VERSIONS,
                description="Numbers, latest or nightly. By default the reported one, latest and nightly.",
            ),
        ] = (),
        wheel: Annotated[Path | None, Field(description="Your own build: its wheel's path")] = None,
        python: Annotated[
            Path | None,
            Field(description="Your own build: an interpreter or virtual environment that has it"),
        ] = None,
        expect: Annotated[
            str | None,
            Field(max_length=LONGEST_STATEMENT, description=f"When the fault is gone: {_STATEMENTS}"),
        ] = None,
        minimize: Annotated[bool, Field(description="Shrink a failing script. It takes minutes.")] = False,
    ) -> Answer:
        """Run a script in a sandbox, on real releases or on your own build, and say whether it really fails.

        Give `script`, `issue`, or both. With `issue`, the run is judged by what that report claims. To check
        a fix, give `issue` and your build. A verdict of `cannot-run` says nothing about the bug. The first
        run on a release installs it, which can take minutes. If `state` is not `done`, call get_run.
        """
        if script is not None and not script.strip():
            raise InputError("`script` is empty.")
        if issue and claim:
            raise InputError("Give `issue` or `claim`, and not both: an issue makes its own claim.")
        found = await self._issue(issue) if issue else None
        if issue and self.api.url and not (wheel or python or minimize):
            body = {"versions": versions, "script": script, "expect": expect}
            started = await self.api.call("POST", f"{_path(issue)}/runs", json=body)
            return await self.get_run(started["id"])
        report, profile = self._report(script, found, claim)
        statement = str(read_statement(expect)) if expect else found and found.get("statement")
        report = replace(report, statement=statement or None)
        if found and (wheel or python) and not versions:  # a fix shows only beside a build that fails
            words = [report.environment.version or "", "latest"]
            versions = await asyncio.to_thread(available, self.lab, profile, words)
        options = ReproOptions(
            versions,
            python=python,
            wheel=wheel,
            timeout=self.config.repro.timeout,
            nightly=self.config.repro.nightly,
            minimize=minimize,
            untrusted=True,  # an agent built it, and a reporter's words may have steered the agent
        )
        verdict = await self._reproduce(context, report, profile, options)
        origin = answers.of_origin("supplied" if script else "report") if issue else {}
        return {"state": "done", **origin, **answers.of_verdict(verdict)}

    async def correct_issue(
        self,
        issue: IssueName,
        name: CorrectionName,
        value: Annotated[
            str,
            Field(
                max_length=LONGEST_STATEMENT,
                description=f"For expect, one of {_STATEMENTS}. For adopt, a run's id. `off` undoes any.",
            ),
        ] = "",
    ) -> Answer:
        """Correct an issue's verdict, in public: state when its fault is gone, adopt a run's script, or withdraw it.

        Call it only when the person that you work for has agreed. To propose a script or a statement, give it
        to run_script with the issue: a maintainer can then accept it on the issue's page.
        """
        if not self.api.url:
            raise InputError("Only a service can correct an issue. Start `reprobot mcp` with its address.")
        await self._issue(issue)
        await self.api.call("POST", f"{_path(issue)}/corrections", json={"name": name, "value": value})
        return {"state": "asked", "next": "Call get_issue until it is settled."}

    async def get_run(self, run_id: int) -> Answer:
        """Wait up to 45 seconds for a run on the service, and give its state, or its verdict once it is done."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while (run := await self.api.call("GET", f"/runs/{run_id}"))["state"] in _UNDER_WAY:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
        issue = await self._issue(f"{run['repository']}#{run['number']}")
        if run["repro"] and run["repro"]["memory_corruption"]:  # which the issue's Plan may not know yet
            self._require_visible(issue | {"security": True})
        return answers.of_service_run(run)

    async def search_issues(
        self,
        query: Annotated[str, Field(max_length=500, description="Whole words, all of which must occur")] = "",
        repository: Annotated[str, Field(description="OWNER/REPO")] = "",
        verdict: Literal["", "reproduced", "fixed", "not-reproduced", "cannot-run"] = "",
        signature: Annotated[str, Field(description="A crash's signature, as a run gave it")] = "",
        state: Literal["open", "closed", "any"] = "open",
        after: Annotated[str, Field(description="The `next` of the page before")] = "",
    ) -> Answer:
        """Search the issues that Reprobot has triaged, the most urgent first, up to 50 at a time."""
        asked = {"q": query, "repo": repository, "verdict": verdict, "signature": signature, "after": after}
        given = {name: value for name, value in asked.items() if value}
        page = await self.api.call("GET", "/issues", params=given | {"state": state, "kind": "issue"})
        shown = [issue for issue in page["issues"] if self.shows_security or not issue["security"]]
        return {"issues": [answers.of_listed(issue) for issue in shown], "next": page["next"]}

    async def get_issue(self, issue: IssueName) -> Answer:
        """Give an issue's text and script, its verdict with the evidence, and its regression test if it has one."""
        found, test = await self._issue(issue), None
        with suppress(NotFound):
            test = answers.of_test(await self.api.call("GET", f"{_path(issue)}/regression-test"))
        return answers.of_issue(found) | {"regression_test": test}

    async def _issue(self, name: str) -> Answer:
        issue: Answer = await self.api.call("GET", _path(name))
        self._require_visible(issue)
        return issue

    def _require_visible(self, issue: Answer) -> None:
        if issue["security"] and not self.shows_security:
            raise InputError("That is a security report. Only `reprobot mcp --security` shows those.")

    def _report(self, script: str | None, issue: Answer | None, claim: str | None) -> tuple[Report, Profile]:
        config, profile = self.config, self.profile
        if issue and issue["runtime"] not in {None, config.runtime}:
            config = load_config(None, "", runtimes=self.settings.runtimes, runtime=issue["runtime"])
            profile = find_profile(config, self.settings)
        source = script or (issue and issue["script"])
        if not source:
            raise InputError("Give `script`, or an `issue` that has one.")
        if issue is None and claim is None:
            return report_from_script(source, profile, "script.py"), profile
        title, body = (issue["title"], issue["body"]) if issue else ((claim or "").partition("\n")[0], claim)
        return with_script(read_report(title, body or "", profile), source, config, profile), profile

    async def _reproduce(
        self, context: Context, report: Report, profile: Profile, options: ReproOptions
    ) -> Verdict:
        loop, steps, given_up = asyncio.get_running_loop(), itertools.count(1), threading.Event()

        def on_progress(message: str) -> None:
            asyncio.run_coroutine_threadsafe(context.report_progress(next(steps), message=message), loop)

        try:
            return await asyncio.to_thread(
                self.lab.reproduce,
                report,
                profile,
                options,
                on_progress=on_progress,
                cancelled=given_up.is_set,
            )
        finally:
            given_up.set()  # ends the run if the client has cancelled the call


def _path(issue: str) -> str:
    return f"/issues/{issue.replace('#', '/')}"
