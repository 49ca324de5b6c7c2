"""Compares a report's environment with the tested builds."""

from bot.config.profile import Profile
from bot.config.reading import TestedBuild
from bot.reports.model import Environment, Report
from bot.reports.versions import numbers, series

_ABOUT_A_GPU = ("gpu", "cuda", "cudnn")


def tested_build(environment: Environment, profile: Profile) -> TestedBuild | None:
    """A nightly has none: its requirements move during the cycle."""
    if environment.version is None or environment.nightly:
        return None
    return profile.reading.builds.get(series(environment.version))


def python_range(build: TestedBuild) -> str:
    return f"{build.python[0]} to {build.python[1]}"


def python_untested(environment: Environment, build: TestedBuild) -> bool:
    oldest, newest = map(numbers, build.python)
    return environment.python is not None and not oldest <= numbers(series(environment.python)) <= newest


def major_differs(stated: str | None, tested: str | None) -> bool:
    return stated is not None and tested is not None and numbers(stated)[0] != numbers(tested)[0]


def build_notes(report: Report, profile: Profile) -> tuple[str, ...]:
    """Only for trouble with an install: a reporter whose script ran has one that works."""
    environment = report.environment
    build = tested_build(environment, profile)
    if build is None or report.kind != "build/install":
        return ()
    release = f"{profile.title} {series(environment.version or '')}"
    notes = []
    if python_untested(environment, build):
        python = series(environment.python or "")
        notes.append(f"{release} supports Python {python_range(build)}; this report has Python {python}.")
    words = report.title_and_prose.lower()
    if environment.os not in build.no_cuda_on and any(word in words for word in _ABOUT_A_GPU):
        if major_differs(environment.cuda, build.cuda):
            notes.append(
                f"{release} is built for CUDA {build.cuda}; this report has CUDA {environment.cuda}."
            )
        if major_differs(environment.cudnn, build.cudnn) or _is_older(environment.cudnn, build.cudnn):
            notes.append(
                f"{release} is built for cuDNN {build.cudnn}; this report has cuDNN {environment.cudnn}."
            )
    return tuple(notes)


def _is_older(stated: str | None, tested: str | None) -> bool:
    return stated is not None and tested is not None and "." in stated and numbers(stated) < numbers(tested)
