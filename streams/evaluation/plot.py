"""A report as a picture: curves for a sweep, bars for rankers side by side."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streams.evaluation.report import Report, Row, TaskReport

_AXIS_LABELS = {
    "radius_m": "radius (m)",
    "space_sigma_m": "σ (m), space alone",
    "time_sigma_s": "σ (s), time alone",
}
_MARKERS = "osD^vP"


def draw(report: Report, metric: str, path: Path) -> None:
    """One column of panels for each task that has queries."""
    tasks = {name: task for name, task in report.tasks.items() if task.rows}
    first = next(iter(tasks.values()))
    settings = list(first.curves())
    width, height = (3.8, 2.9 * len(settings)) if settings else (2.5, 1.1 + 0.25 * len(first.rows))
    figure = Figure(figsize=(1.6 + width * len(tasks), height), layout="constrained")
    grid = figure.subplots(len(settings) or 1, len(tasks), squeeze=False, sharey=not settings)
    for column, (name, task) in zip(grid.T, tasks.items(), strict=True):
        column[0].set_title(f"{name} ({task.queries:,} queries)", fontsize="medium")
        if not settings:
            _bars(column[0], task, metric)
        for axes, (setting, curves) in zip(column, task.curves().items(), strict=False):
            _curves(axes, setting, curves, metric)
    for row in grid:
        if settings:
            row[0].set_ylabel(metric)
            row[-1].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        for axes in row:
            axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _bars(axes: Axes, task: TaskReport, metric: str) -> None:
    scores = [row.scores[metric] for row in task.rows]
    colours = ["tab:blue"] + ["darkgrey"] * (len(scores) - 1)
    bars = axes.barh([row.name for row in task.rows], scores, color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=3, fontsize="small")
    axes.set(xlabel=metric, xlim=(0, 1), ylim=(len(scores) - 0.4, -0.6))


def _curves(axes: Axes, setting: str, curves: dict[str, list[Row]], metric: str) -> None:
    for place, (name, rows) in enumerate(curves.items()):
        values = [row.value or 0 for row in rows]
        marker = _MARKERS[place % len(_MARKERS)]
        axes.plot(values, [row.scores[metric] for row in rows], marker=marker, ms=4, label=name)
    axes.set(xscale="log", xlabel=_AXIS_LABELS[setting])
    axes.set_xticks(values, [f"{value:g}" for value in values], fontsize="small")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
