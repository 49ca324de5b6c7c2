"""What the API takes and answers, as its OpenAPI description shows it."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from bot.claims.statement import LONGEST_STATEMENT
from bot.findings import Device, Verdict
from bot.triage.commands.runs import MAX_SCRIPT_CHARACTERS, MAX_VERSIONS
from bot.triage.facts import Correction, CorrectionName, RunState

_VERSION = r"^([0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4})?((a|b|rc)[0-9]{1,3}|\.dev[0-9]{1,10})?|latest|nightly)$"


class Json(JSONResponse):
    """Escapes all but ASCII, since a run's output can hold half a surrogate pair."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=jsonable_encoder).encode()


class Error(BaseModel):
    detail: str


class ListedIssue(BaseModel):
    repository: str
    number: int
    title: str
    author: str
    url: str
    open: bool
    is_pull_request: bool
    labels: list[str]
    owners: list[str]
    security: bool
    verdict: str | None
    result: str | None = Field(description="The verdict, with finer values such as fixed-in-nightly")
    signature: str | None
    failing: list[str] = Field(description="The versions on which the script was seen to fail")
    passing: list[str]
    created_at: datetime
    updated_at: datetime


class IssueList(BaseModel):
    issues: list[ListedIssue]
    next: str | None = Field(description="Give it as `after` for the next page")


class Repro(Verdict):
    comment: str = Field(description="The verdict as Markdown")


class Job(BaseModel):
    id: int
    kind: Literal["repro", "suite"]
    device: Device
    state: RunState
    progress: str | None
    error: str | None


class Issue(BaseModel, extra="allow"):
    """Also has every key of `reprobot triage --json`."""

    repository: str
    number: int
    title: str
    body: str
    open: bool
    runtime: str | None
    script: str | None
    statement: str | None = None
    corrections: list[Correction] = Field(
        [], description="Oldest first. A null value undoes the last of its name."
    )
    security: bool
    pending: bool = Field(description="Whether some of the Plan's writes were not applied")
    settled: bool = Field(description="Whether no job is at work on it, or waiting for a turn")
    repro: Repro | None = Field(description="The verdict that stands")
    jobs: list[Job]


class RegressionTest(BaseModel):
    filename: str
    text: str


class NewRun(BaseModel, extra="forbid"):
    versions: (
        Annotated[list[Annotated[str, Field(pattern=_VERSION)]], Field(max_length=MAX_VERSIONS)] | None
    ) = Field(None, description="By default the reported one, latest and nightly", examples=[["latest"]])
    script: Annotated[str, Field(max_length=MAX_SCRIPT_CHARACTERS, pattern=r"\S")] | None = Field(
        None,
        description="Python to run in place of the report's. It is not the issue's until it is adopted.",
    )
    expect: Annotated[str, Field(max_length=LONGEST_STATEMENT)] | None = Field(
        None, description="A statement to judge this one run by. A maintainer can accept it on the page."
    )
    device: Device = "cpu"


class NewCorrection(BaseModel, extra="forbid"):
    name: CorrectionName
    value: Annotated[str, Field(max_length=LONGEST_STATEMENT)] = Field(
        "",
        description="For expect, the statement. For adopt, a run's id, or by default the last. `off` undoes any.",
        examples=["prints 4.0"],
    )


class Ordered(BaseModel):
    command: str = Field(description="As a comment would give it")


class StartedRun(BaseModel):
    id: int


class Run(Job):
    repository: str
    number: int
    requested_by: str | None
    script_origin: Literal["report", "supplied"]
    script: str | None = Field(description="As it is run")
    repro: Repro | None = Field(description="Null until the verdict is final")
