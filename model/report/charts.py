"""Inline SVG. Positions are percentages, so a chart fits any width and its text keeps its size."""

from collections.abc import Iterable
from math import ceil, floor, log10
from typing import NamedTuple

from .markup import Content, Html, tag
from .text import number

Point = tuple[float, float]


class Axis(NamedTuple):
    label: str
    ticks: list[float]  # rising; the first and the last are the axis's ends
    spec: str = ",g"  # their format

    def at(self, value: float) -> float:
        """How far along a value lies, in percent."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def axis(label: str, values: Iterable[float], steps: int = 4, least_step: float = 1e-9) -> Axis:
    """An axis over 0 and all the values, with about `steps` round steps.

    >>> axis("", [-3, 17]).ticks
    [-5, 0, 5, 10, 15, 20]
    """
    values = [0, *values]
    rough = max((max(values) - min(values)) / steps, least_step)
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10 ** floor(log10(rough))) >= rough)
    first, last = floor(min(values) / step), ceil(max(values) / step)
    return Axis(label, [n * step for n in range(first, max(last, first + 1) + 1)])


def probability_axis(label: str) -> Axis:
    return Axis(label, [n / 5 for n in range(6)], ".0%")


class Plot(NamedTuple):
    """Two axes, and the marks that can be placed between them."""

    x: Axis
    y: Axis

    def draw(self, name: str, description: str, *marks: Content) -> Html:
        """The chart, of the class `name`."""
        left, right = self.x.ticks[0], self.x.ticks[-1]
        grid = [
            (
                self.segment("grid", (left, tick), (right, tick)),
                self.text("y-tick", (left, tick), number(tick, self.y.spec), dx=-8),
            )
            for tick in self.y.ticks
        ]
        svg = tag("svg", grid, _ticks(self.x, "100%"), marks, role="img", aria_label=description)
        labels = tag("p.y-label", self.y.label), tag("p.x-label", self.x.label)
        return tag(f"div.plot.{name}", labels[0], svg, labels[1])

    def segment(self, name: str, start: Point, end: Point) -> Html:
        (x1, y1), (x2, y2) = self._place(start), self._place(end)
        return tag(f"line.{name}", x1=x1, y1=y1, x2=x2, y2=y2)

    def dot(self, name: str, point: Point, title: str) -> Html:
        x, y = self._place(point)
        return tag(f"circle.{name}", tag("title", title), cx=x, cy=y, r=4)

    def text(self, name: str, point: Point, text: str, dx: int = 0, dy: int = 0) -> Html:
        x, y = self._place(point)
        return tag(f"text.{name}", text, x=x, y=y, dx=dx, dy=dy)

    def cloud(self, name: str, points: Iterable[Point]) -> Html:
        """Many points as one path. Those that coincide are drawn once, which bounds its size."""
        spots = {(round(5 * self.x.at(x)), round(500 - 5 * self.y.at(y))) for x, y in points}
        path = tag(f"path.cloud.{name}", d="".join(f"M{x} {y}h0" for x, y in sorted(spots)))
        return tag("svg", path, viewBox="0 0 500 500", preserveAspectRatio="none")

    def _place(self, point: Point) -> tuple[str, str]:
        return f"{self.x.at(point[0]):g}%", f"{100 - self.y.at(point[1]):g}%"


def ruler(scale: Axis) -> Html:
    """The head of a table's column of `interval`s."""
    return tag("div.ruler", scale.label, tag("svg", _ticks(scale, "0")))


def interval(scale: Axis, value: float, margin: float) -> Html:
    """A value ± its margin, on a stem from zero, for a table's cell."""

    def line(name: str, low: float, high: float, top: str = "50%", bottom: str = "50%") -> Html:
        x1, x2 = f"{scale.at(low)}%", f"{scale.at(high)}%"
        return tag(f"line.{name}", x1=x1, x2=x2, y1=top, y2=bottom)

    return tag(
        "svg.interval",
        [line("grid" if tick else "zero", tick, tick, "0", "100%") for tick in scale.ticks],
        line("stem", 0, value),
        line("margin", value - margin, value + margin),
        tag("circle.point", cx=f"{scale.at(value)}%", cy="50%", r=3),
        aria_hidden="true",
    )


def meter(share: float) -> Html:
    """A bar that fills `share` of its track."""
    return tag("span.meter", tag("i", style=f"width:{share:.1%}"))


def _ticks(scale: Axis, y: str) -> list[Html]:
    return [
        tag("text.x-tick", number(tick, scale.spec), x=f"{scale.at(tick)}%", y=y, dy="1.4em")
        for tick in scale.ticks
    ]
