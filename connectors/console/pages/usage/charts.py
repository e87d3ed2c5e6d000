"""Bar charts, measured in percent so that they fill any width with no script and no inline style."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from connectors.console.usage.counts import UsageCounts


def number(value: float | None) -> str:
    return f"{value or 0:,.0f}"


def duration(milliseconds: float | None) -> str:
    """To two figures, which is all that the bands can tell."""
    if milliseconds is None:
        return "none"
    rounded = float(f"{milliseconds:.2g}")
    return f"{rounded:g} ms" if rounded < 1000 else f"{rounded / 1000:g} s"


@dataclass(frozen=True)
class Series:
    name: str
    tone: str
    value: Callable[[UsageCounts], float | None]


@dataclass(frozen=True)
class Bar:
    tone: str
    y: float
    height: float


@dataclass(frozen=True)
class Column:
    words: str
    x: float
    bars: list[Bar]


@dataclass(frozen=True)
class Chart:
    title: str
    summary: str
    series: list[Series]
    marks: list[str]
    """The top of the scale, and its middle."""
    columns: list[Column]
    width: float


def draw(
    title: str, steps: Mapping[str, UsageCounts], series: list[Series], say: Callable[[float | None], str]
) -> Chart:
    """Each series is drawn in front of the one before, so it must be no greater."""
    peaks = {label: series[0].value(counts) or 0 for label, counts in steps.items()}
    highest = max(peaks, key=peaks.__getitem__)
    top, share = _round_up(peaks[highest]), 100 / len(steps)
    columns = []
    for place, (label, counts) in enumerate(steps.items()):
        values = [(one, one.value(counts)) for one in series]
        heights = [(one.tone, max(100 * value / top, 1)) for one, value in values if value]
        words = ", ".join(f"{one.name.lower()} {say(value)}" for one, value in values)
        bars = [Bar(tone, 100 - height, height) for tone, height in heights]
        columns.append(Column(f"{label}: {words}", share * (place + 0.15), bars))
    summary = f"Highest: {say(peaks[highest])} ({highest})" if peaks[highest] else "None in this period"
    return Chart(title, summary, series, [say(top), say(top / 2)], columns, share * 0.7)


def _round_up(peak: float) -> int:
    """To a round number whose half is whole."""
    power = math.floor(math.log10(max(peak, 1)))
    return int(next(step * 10**power for step in (2, 4, 6, 8, 10) if step * 10**power >= peak))
