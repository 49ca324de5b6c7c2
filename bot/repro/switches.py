"""Reruns a failure with each compiler stage or library off, narrowest first, to find the one that cures it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from bot.config.judging import Switch, Variant
from bot.repro.checks.base import Failure
from bot.repro.observing import Observer
from bot.repro.script_flow import ScriptFlow


def switches_for(script: ScriptFlow, switches: dict[str, Switch]) -> Iterator[tuple[str, Switch]]:
    for name, switch in switches.items():
        if not switch.when or any(pattern.search(script.code) for pattern in switch.when):
            yield name, switch


def find_switch(observer: Observer, failure: Failure, in_time: Callable[[], bool]) -> str | None:
    """A cure must pass as a fix would: a script that fails in another way, or earlier, is not cured."""
    for name, switch in switches_for(observer.script, observer.session.profile.judging.switches):
        if not in_time():
            break
        base = observer.variant
        variant = Variant(
            before=f"{base.before}\n{switch.before}", variables=base.variables | switch.variables
        )
        switched = replace(observer, variant=variant)
        if all(_cures(switched, failure) for _ in range(2)):
            return name
    return None


def _cures(observer: Observer, failure: Failure) -> bool:
    sample = replace(observer.sample(fresh=failure.sample.trial.fresh), repeats=failure.sample.repeats)
    return not observer.checks.failure(sample) and not failure.check.rule(sample, failure).reason
