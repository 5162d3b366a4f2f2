"""Plots of the sweeps, of each kernel's share of its ceiling, and of accuracy against time."""

from pathlib import Path
from statistics import mean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.advgpu_command import Json

SWEEPS = {
    "sweep/nodes": "Nodes",
    "sweep/dim": "Dimension",
    "sweep/skew": "Skew of the degrees",
    "sweep/edges": "Kind of edge",
    "scaling/edges": "Edges, whole process",
}
TOOLS = {
    "advgpu": ("advgpu, by epochs", "o"),
    "prone": ("ProNE", "s"),
    "cleora": ("Cleora, by iterations", "^"),
    "gensim": ("gensim", "D"),
    "grape": ("GRAPE, by epochs", "v"),
}


def draw_sweeps(rows: list[Json]) -> Figure | None:
    found = {
        title: [r for r in rows if r["name"].startswith(f"{p}:")] for p, title in SWEEPS.items()
    }
    sweeps = {title: points for title, points in found.items() if points}
    if not sweeps:
        return None
    figure = Figure(figsize=(4 * len(sweeps), 6), layout="constrained")
    columns = figure.subplots(2, len(sweeps), squeeze=False, sharex="col").T
    for (rates, peaks), (title, points) in zip(columns, sweeps.items(), strict=True):
        labels = [point["name"].split(":")[1].replace("+", "\n") for point in points]
        rates.bar_label(rates.bar(labels, [p["rate"] / 1e6 for p in points]), fmt="%.3g")
        rates.set_ylabel(f"Million {points[0]['unit']} a second")
        sizes = [point["peak_bytes"] / 1e6 for point in points]
        bars = peaks.bar(labels, sizes, color="C1", log=max(sizes) > 30 * min(sizes))
        peaks.bar_label(bars, fmt="%.0f")
        peaks.set(xlabel=title, ylabel="Peak memory, MB")
    return figure


def draw_shares(rows: list[Json]) -> Figure | None:
    apart = ("ceiling/", "sweep/", "policy/")
    rows = [row for row in rows if "share" in row and not row["name"].startswith(apart)]
    if not rows:
        return None
    rows.sort(key=lambda row: row["share"])
    figure = Figure(figsize=(8, 1.5 + 0.2 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for ceiling in sorted({row["ceiling"] for row in rows}):
        widths = [100 * row["share"] * (row["ceiling"] == ceiling) for row in rows]
        axes.barh([row["name"] for row in rows], widths, label=ceiling)
    axes.set(xlabel="Percent of the nearest ceiling", ylim=(-1, len(rows)))
    axes.tick_params(axis="y", labelsize=8)
    axes.legend(loc="lower right")
    return figure


def draw_tools(axes: Axes, runs: dict[str, list[Json]]) -> None:
    """Each contender's runs make one point. A tool's defaults are filled, and the rest numbered."""
    points = {
        who: (sum(r["seconds"] for r in rows), mean(r["score"] for r in rows))
        for who, rows in runs.items()
    }
    for number, (tool, (label, marker)) in enumerate(TOOLS.items()):
        color = f"C{number}"
        budgets = {
            who.split(":")[1]: at for who, at in points.items() if who.startswith(f"{tool}:")
        }
        default = [points[tool]] if tool in points else []
        # Cleora's default whitens and its other runs do not, so it is not on their curve.
        curve = sorted([*budgets.values(), *(default if tool != "cleora" else [])])
        axes.plot(*zip(*curve, strict=True), color=color, marker=marker, markerfacecolor="white")
        axes.plot([x for x, _ in default], [y for _, y in default], marker, c=color, label=label)
        for budget, at in budgets.items():
            axes.annotate(budget, at, (-3, 6), textcoords="offset points", ha="center", color=color)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.06, 0.1)
    axes.grid(alpha=0.3)


def draw_rivals(rows: list[Json]) -> Figure | None:
    """The first graph alone, which every tool can afford, and then all the graphs together."""
    by_graph: dict[str, dict[str, Json]] = {}
    for row in rows:
        if row["name"].startswith("rivals/") and "score" in row:
            _, graph, who = row["name"].split("/")
            by_graph.setdefault(graph, {})[who] = row
            threads = row["threads"]
    if not by_graph:
        return None
    first, *others = by_graph
    panels = {first: [by_graph[first]]}
    if others:
        panels[f"{len(by_graph)} graphs: mean score and total time"] = list(by_graph.values())
    figure = Figure(figsize=(max(8, 4.8 * len(panels)), 4), layout="constrained")
    clock = "CPU seconds on one thread" if threads == 1 else f"Seconds on {threads} threads"
    for column, (title, graphs) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), column)
        shared = [who for who in graphs[0] if all(who in graph for graph in graphs)]
        draw_tools(axes, {who: [graph[who] for graph in graphs] for who in shared})
        axes.set(title=title, xlabel=clock, ylabel="Micro F1 at 10% labels")
    figure.axes[0].legend(loc="lower right", title="Filled: its defaults")
    return figure


def draw_plots(rows: list[Json], folder: Path) -> None:
    plots = {"sweeps": draw_sweeps, "shares": draw_shares, "rivals": draw_rivals}
    for device in ("cuda", "cpu"):
        measured = [row for row in rows if row["device"] == device and "seconds" in row]
        for name, draw in plots.items():
            path = folder / f"{name}-{device}.png"
            path.unlink(missing_ok=True)
            if figure := draw(measured):
                figure.savefig(path)
