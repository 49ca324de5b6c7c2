"""Which tests an area holds. They are read and never imported, so listing them needs no runtime."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot import resources
from bot.config.layers import suggestion
from bot.config.profile import Profile
from bot.config.suite import REGRESSIONS
from bot.errors import InputError
from bot.findings import Device


@dataclass(frozen=True)
class SuiteTest:
    area: str
    module: str
    function: str
    takes_device: bool
    fresh: bool  # it imports the runtime itself, so a fork will not do

    @property
    def id(self) -> str:
        topic = self.module.rpartition(".")[2].removeprefix("test_")
        return f"{self.area}/{topic}/{self.function.removeprefix('test_')}"

    def source(self, adapter: str | None, device: Device) -> str:
        arguments = ", ".join(map(repr, (self.module, self.function, adapter, device)))
        return f"from runtime_tests.support.harness import run\nrun({arguments})\n"


def tests_in(profile: Profile, areas: Sequence[str]) -> list[SuiteTest]:
    """No areas means all that the profile lists."""
    known = profile.suite.areas
    for area in areas:
        if area not in known and area != REGRESSIONS:
            names = [*known, REGRESSIONS]
            raise InputError(
                f"{profile.title} has no area {area!r}.{suggestion(area, names)} Known: {', '.join(names)}."
            )
    if not known and not areas:
        raise InputError(f"The profile of {profile.title} lists no test suite.")
    wanted = [name for name in known if name in areas or not areas]
    return [test for name in wanted for module in known[name].tests for test in _read(name, module)]


def _read(area: str, module: str) -> Iterator[SuiteTest]:
    path = resources.RUNTIME_TESTS.joinpath(*module.split(".")).with_suffix(".py")
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            yield SuiteTest(
                area,
                module,
                node.name,
                takes_device=any(parameter.arg == "device" for parameter in node.args.args),
                fresh="fresh_interpreter" in map(ast.unparse, node.decorator_list),
            )
