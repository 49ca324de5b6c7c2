"""The geometry of the plots. Places are in percent, so a plot fits any width without scaling its text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.findings import Leak
from bot.web.formats import size

_LABELS_SHOWN = 6


@dataclass(frozen=True)
class Bar:
    series: str
    x: float
    y: float
    width: float
    height: float
    title: str


@dataclass(frozen=True)
class Plot:
    ticks: list[tuple[float, str]]  # from the top
    labels: list[tuple[float, str]]  # from the left
    bars: Sequence[Bar] = ()
    line: str = ""  # the points of a polyline


def _round_above(most: float) -> float:
    """Half of it is a round number too."""
    power = 10 ** math.floor(math.log10(max(most, 2)))
    return float(next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= max(most, 2)))


def columns(names: Sequence[str], series: Mapping[str, Sequence[int]]) -> Plot:
    """One column for each name, with the series stacked in it."""
    top = _round_above(max(map(sum, zip(*series.values(), strict=True)), default=0))
    slot, bars = 100 / len(names), []
    for index, name in enumerate(names):
        floor = 100.0
        for kind, values in series.items():
            if height := 100 * values[index] / top:
                floor -= height
                title = f"{name}: {values[index]:,} {kind}"
                bars.append(Bar(kind, slot * (index + 0.15), floor, slot * 0.7, height, title))
    every = math.ceil(len(names) / _LABELS_SHOWN)
    labels = [(slot * (index + 0.5), name) for index, name in enumerate(names)][every // 2 :: every]
    return Plot([(100 - 100 * part, f"{top * part:,.0f}") for part in (1, 0.5, 0)], labels, bars)


def heap(leak: Leak) -> Plot:
    """Growth since the first sample, by iteration."""
    first, last = leak.samples[0][0], leak.samples[-1][0]
    least = min(used for _, used in leak.samples)
    top, span = _round_above(max(used for _, used in leak.samples) - least), max(last - first, 1)
    points = (
        f"{100 * (at - first) / span:.2f},{100 - 100 * (used - least) / top:.2f}" for at, used in leak.samples
    )
    return Plot(
        [(100 - 100 * part, size(top * part)) for part in (1, 0.5, 0)],
        [(100 * part, f"{first + span * part:,.0f}") for part in (0, 0.5, 1)],
        line=" ".join(points),
    )
