"""Recall against latency on LoCoMo."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.recall.quality import Table


def draw(locomo: Table, path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, row in locomo.items():
        if "p50 ms" in row:
            colour, point = "#0b6e5f" if name.startswith("Teamlore") else "#6b7280", (row["p50 ms"], row["top 10"])
            axes.scatter(*point, color=colour, s=60)
            side = "right" if row["p50 ms"] > 1000 else "left"
            axes.annotate(name, point, xytext=(0, 9), textcoords="offset points", color=colour, ha=side)
    axes.set(xscale="log", ylim=(0, 1), xlabel="Median milliseconds a question", ylabel="Evidence in the top 10")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "teamlore"}):
        figure.savefig(path, metadata={"Date": None})
