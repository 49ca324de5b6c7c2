"""Reruns a failure with each compiler stage or library off, narrowest first, to find the one that cures it."""

from collections.abc import Callable

from bot.claims.anchor import Claim
from bot.claims.compare import compare
from bot.claims.seen import Seen
from bot.repro.observing import Observer


def find_switch(observer: Observer, claim: Claim, *, fresh: bool, in_time: Callable[[], bool]) -> str | None:
    """A cure must pass as a fix would, twice: a script that fails in another way, or earlier, is not cured."""
    reading = observer.reading
    for name, switch in reading.profile.judging.switches.items():
        if in_time() and (
            not switch.when or any(pattern.search(reading.script.code) for pattern in switch.when)
        ):
            switched, earlier = observer.switched(switch), claim.seen.tried[-1]
            records = [switched.like(earlier, fresh=fresh)]
            if compare(reading, claim, Seen(records, reading.script)).symptom:
                continue
            records.append(switched.like(earlier, fresh=fresh))
            if compare(reading, claim, Seen(records, reading.script)).is_clear:
                return name
    return None
