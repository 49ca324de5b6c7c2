"""The suite's areas by version and device, down to a test's output."""

from collections import defaultdict
from dataclasses import dataclass, field

from fastapi import APIRouter, HTTPException, Request, Response

from bot.findings import TestResult
from bot.store.dashboard import jobs_seen
from bot.store.dashboard.jobs_seen import SuiteResult
from bot.web.dependencies import AppContext, Looking
from bot.web.formats import natural
from bot.web.rendering import render

router = APIRouter()

_BUILDS_SHOWN = 8

Build = tuple[str, str]  # version and device


@dataclass(frozen=True)
class Cell:
    source: SuiteResult
    tests: list[TestResult]


@dataclass
class Grid:
    """The newest result of each area on each build."""

    areas: dict[str, dict[Build, Cell]] = field(default_factory=dict)
    errors: dict[Build, SuiteResult] = field(default_factory=dict)

    @property
    def builds(self) -> list[Build]:
        seen = {build for cells in self.areas.values() for build in cells}
        return sorted(seen, key=lambda build: (natural(build[0]), build[1]))[-_BUILDS_SHOWN:]

    def add_older(self, result: SuiteResult) -> None:
        build = (result.run.version, result.run.device)
        if result.run.error and not any(build in cells for cells in self.areas.values()):
            self.errors.setdefault(build, result)
        for area in {test.area for test in result.run.tests}:
            tests = [test for test in result.run.tests if test.area == area]
            self.areas.setdefault(area, {}).setdefault(build, Cell(result, tests))


@router.get("/runtime")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    runtime: str = "",
    area: str = "",
    version: str = "",
    device: str = "cpu",
) -> Response:
    grids: dict[str, Grid] = defaultdict(Grid)
    with context.database.reading() as session:
        for result in jobs_seen.suite_results(session, viewer.scope_in(repo)):
            grids[result.runtime].add_older(result)
    if not area:
        return render(request, "runtime.html", grids=grids, repo=repo)
    cell = grids[runtime].areas.get(area, {}).get((version, device))
    if cell is None:
        raise HTTPException(404, "That area has no recent result on that version and device.")
    return render(request, "runtime_area.html", cell=cell, area=area, repo=repo)
