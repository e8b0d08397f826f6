"""Draws CPU and memory against the number of tasks, as SVG with logarithmic axes."""

import math
import statistics
from typing import NamedTuple

from rig import LEAST_CPU_SECONDS, Cost

COLOURS = {"covey": "#0969da", "floor": "#6e7781"}
PEER_COLOURS = ["#cf222e", "#bf8700", "#8250df"]
PANEL_WIDTH, PANEL_HEIGHT, TOP, GAP = 330, 240, 40, 70

Lines = dict[str, dict[int, float]]


class Axis(NamedTuple):
    powers: range
    start: float
    length: float

    def place(self, value: float) -> float:
        share = (math.log10(value) - self.powers[0]) / (len(self.powers) - 1)
        return round(self.start + share * self.length, 1)


def axis_for(values: list[float], start: float, length: float) -> Axis:
    low = math.floor(math.log10(min(values)))
    high = max(math.ceil(math.log10(max(values))), low + 1)
    return Axis(range(low, high + 1), start, length)


def label(x: float, y: float, text: str, anchor: str, colour: str = "#24292f") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def draw_grid(across: Axis, up: Axis) -> list[str]:
    parts = []
    for value in (10.0**power for power in across.powers):
        x = across.place(value)
        parts.append(f'<path d="M{x} {TOP}v{PANEL_HEIGHT}" stroke="#d8dee4"/>')
        parts.append(label(x, up.start + 18, f"{value:,g}", "middle"))
    for value in (10.0**power for power in up.powers):
        y = up.place(value)
        parts.append(f'<path d="M{across.start} {y}h{PANEL_WIDTH}" stroke="#d8dee4"/>')
        parts.append(label(across.start - 6, y + 4, f"{value:,g}", "end"))
    return parts


def draw_panel(title: str, lines: Lines, colours: dict[str, str], left: int) -> list[str]:
    across = axis_for([tasks for line in lines.values() for tasks in line], left, PANEL_WIDTH)
    values = [value for line in lines.values() for value in line.values()]
    up = axis_for(values, TOP + PANEL_HEIGHT, -PANEL_HEIGHT)
    middle = left + PANEL_WIDTH / 2
    parts = [label(middle, TOP - 14, title, "middle"), *draw_grid(across, up)]
    for name, line in lines.items():
        points = [(across.place(tasks), up.place(value)) for tasks, value in line.items()]
        path = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<g stroke="{colours[name]}" fill="{colours[name]}" stroke-width="2">')
        parts += [f'<circle cx="{x}" cy="{y}" r="2"/>' for x, y in points]
        parts.append(f'<polyline points="{path}" fill="none"/></g>')
    return [*parts, label(middle, up.start + 38, "Tasks at once", "middle")]


def medians(costs: dict[str, dict[int, list[Cost]]], field: str) -> Lines:
    return {
        name: {
            tasks: max(statistics.median(getattr(run, field) for run in runs), LEAST_CPU_SECONDS)
            for tasks, runs in by_count.items()
        }
        for name, by_count in costs.items()
    }


def draw_costs(costs: dict[str, dict[int, list[Cost]]]) -> str:
    peers = [name for name in costs if name not in COLOURS]
    colours = COLOURS | dict(zip(peers, PEER_COLOURS, strict=False))
    width, height = 2 * (PANEL_WIDTH + GAP) + 30, TOP + PANEL_HEIGHT + 80
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        *draw_panel("CPU seconds", medians(costs, "cpu_seconds"), colours, GAP),
        *draw_panel("Peak MiB", medians(costs, "peak_mib"), colours, 2 * GAP + PANEL_WIDTH),
    ]
    for place, (name, colour) in enumerate(colours.items()):
        parts.append(label(GAP + 130 * place, height - 14, f"&#9679; {name}", "start", colour))
    return "\n".join([*parts, "</svg>\n"])
