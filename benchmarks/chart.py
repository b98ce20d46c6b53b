"""The README's chart: photos a second, with a panel for each stream whose replay was measured."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.bench import Figures


def draw(results: Figures, path: Path) -> None:
    streams = {
        name: _bars(parts) for name, parts in results["streams"].items() if "replay" in parts
    }
    heights = [len(bars) + 1 for bars in streams.values()]
    figure = Figure(figsize=(8, 0.7 + 0.34 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(streams), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for axes, (name, bars) in zip(panels, streams.items(), strict=True):
        photos = results["streams"][name]["replay"]["photos"]
        axes.set_title(f"{name}, {photos:,} photos", loc="left", fontsize="medium", weight="bold")
        _panel(axes, bars)
    panels[-1].set_xlabel("photos a second, start-up included")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)


def _bars(parts: Figures) -> list[tuple[str, float, str, str]]:
    """Label, rate, remark and colour. A remark is a ratio within one run."""
    bars = []
    for name, run in parts["replay"]["figures"].items():
        if name == "direct":
            bars.append(("direct design on Redis", run["photos_per_s"], "", "darkgrey"))
        else:
            remark = f"  ({run['times_direct']:g}× direct)"
            bars.append((f"replay on Redis, {name}", run["photos_per_s"], remark, "tab:blue"))
    for name, run in parts.get("worker", {}).get("figures", {}).items():
        remark = f"  ({run['share_of_replay']:.0%} of its replay)"
        bars.append((f"one Kafka worker, {name}", run["photos_per_s"], remark, "tab:green"))
    return bars


def _panel(axes: Axes, bars: list[tuple[str, float, str, str]]) -> None:
    labels, rates, _, colours = zip(*bars, strict=True)
    drawn = axes.barh(labels, rates, color=colours)
    axes.bar_label(drawn, [f"{rate:,.0f}{remark}" for _, rate, remark, _ in bars], padding=4)
    axes.invert_yaxis()
    axes.margins(x=0.3)
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
