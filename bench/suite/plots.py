"""Plots of the sweeps, and of each kernel's share of its ceiling."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.advgpu_command import Json

SWEEPS = {
    "sweep/nodes": "Nodes",
    "sweep/dim": "Dimension",
    "sweep/skew": "Skew of the degrees",
    "sweep/edges": "Kind of edge",
    "scaling/edges": "Edges, whole process",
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


def draw_plots(rows: list[Json], folder: Path) -> None:
    for device in ("cuda", "cpu"):
        measured = [row for row in rows if row["device"] == device and "seconds" in row]
        for name, draw in (("sweeps", draw_sweeps), ("shares", draw_shares)):
            path = folder / f"{name}-{device}.png"
            path.unlink(missing_ok=True)
            if figure := draw(measured):
                figure.savefig(path)
