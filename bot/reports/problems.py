"""Finds the known problem that a report shows. No advice is better than wrong advice."""

import re
from functools import cached_property

from bot.config.profile import Profile
from bot.config.reading import Condition, Problem
from bot.reports import builds
from bot.reports.missing import missing_info
from bot.reports.model import Diagnosis, Line, Report
from bot.reports.passages import Passage
from bot.reports.versions import numbers, series

_LINES_OF_A_CHECK = 5
_FRAME = re.compile(
    r"\s*+(?:File )?\S{0,300}?\.py(?:\", line \d|:\d++(?:,? in |$)| in \w)|\s*+(?:Cell In|<ipython-)"
)
_ONLY_IMPORTS = re.compile(r"\s*+(?:import |from |#|$|print\([^()]*+\)\s*+$)")


def diagnose(report: Report, profile: Profile) -> Diagnosis | None:
    if report.kind in {"feature", "docs"}:
        return None
    case = _Case(report, profile)
    problems = profile.reading.problems
    if case.evidence.has(tuple(sign for problem in problems for sign in problem.signs)):
        for problem in problems:
            if diagnosis := case.diagnosis(problem):
                return diagnosis
    return missing_info(report, profile)


class _Case:
    def __init__(self, report: Report, profile: Profile) -> None:
        self._report, self._profile, self._environment = report, profile, report.environment
        self._build = builds.tested_build(report.environment, profile)
        told = {report.title, *report.prose.split("\n")}  # not a short answer, such as "Not using GPU"
        self._lines: list[Line] = [line for line in report.lines if line.part == "log"]
        self._lines += [line for line in report.lines if line.part == "prose" and line.text in told]
        self._lines += [line for line in report.lines if line.part == "title"]
        self.evidence = Passage([line.text for line in self._lines])

    def diagnosis(self, problem: Problem) -> Diagnosis | None:
        if not (
            self._fits_environment(problem) and self.evidence.has(problem.signs) and self._fits_text(problem)
        ):
            return None
        try:
            advice = problem.advice.format_map(self._placeholders)
        except KeyError:
            return None
        line = self._lines[next(self.evidence.matching(problem.signs))]
        return Diagnosis(problem.id, advice, line, problem.override_key)

    def _fits_environment(self, problem: Problem) -> bool:
        if problem.os and self._environment.os not in problem.os:
            return False
        if problem.since or problem.until:
            if self._environment.version is None:
                return False
            release = numbers(series(self._environment.version))
            is_too_new = problem.until and release > numbers(problem.until)
            if is_too_new or release < numbers(problem.since or "0"):
                return False
        return all(map(self._holds, problem.when))

    def _fits_text(self, problem: Problem) -> bool:
        return (
            all(self._everything.has((pattern,)) for pattern in problem.requires)
            and not self._everything.has(problem.unless)
            and (not problem.complaint or self._own_words.has(problem.complaint))
            and (not problem.raised_in or self._last_frame.has(problem.raised_in))
        )

    def _holds(self, condition: Condition) -> bool:
        environment, build, script = self._environment, self._build, self._report.script
        match condition:
            case "python-untested":
                return build is not None and builds.python_untested(environment, build)
            case "python-unknown":
                return environment.python is None
            case "cuda-major-differs":
                return build is not None and builds.major_differs(environment.cuda, build.cuda)
            case "one-check":
                return script is not None and sum(map(bool, script.source.split("\n"))) <= _LINES_OF_A_CHECK
            case "import-only":
                return script is None or all(map(_ONLY_IMPORTS.match, re.split("[\n;]", script.source)))

    @cached_property
    def _everything(self) -> Passage:
        return Passage([line.text for line in self._report.lines])

    @cached_property
    def _own_words(self) -> Passage:
        return Passage([self._report.title, self._report.prose])

    @cached_property
    def _last_frame(self) -> Passage:
        frames = [line.text for line in self._lines if line.part == "log" and _FRAME.match(line.text)]
        return Passage(frames[-1:])

    @cached_property
    def _placeholders(self) -> dict[str, str]:
        """Only digits and the profile's own text, so nothing that a reporter typed reaches the advice."""
        environment, build, table = self._environment, self._build, self._profile.reading.builds
        values = {
            "release": environment.version and series(environment.version),
            "python": environment.python and series(environment.python),
            "newest_pythons": builds.python_range(table[max(table, key=numbers)]) if table else None,
        }
        if build:
            values |= {"cuda": build.cuda, "cudnn": build.cudnn, "protobuf": build.protobuf}
            values["pythons"] = builds.python_range(build)
        return {name: value for name, value in values.items() if value}
