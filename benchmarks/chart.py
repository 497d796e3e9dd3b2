"""The chart of accuracy against flash."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from builds import size_name


def draw(ours: pd.Series, theirs: pd.Series, sets: int, path: Path) -> None:
    """Each series is a mean accuracy, indexed by the budget in bytes."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    lines = (
        ("rulebit, default settings", ours, "#0b62c4", (-4, 8)),
        ("emlearn, its best build", theirs, "#6b6b6b", (6, -16)),
    )
    for label, means, color, shift in lines:
        axes.plot(means.index, means, "o-", color=color, linewidth=2, label=label)
        for budget, mean in means.dropna().items():
            axes.annotate(
                f"{mean:.1f}", (budget, mean), shift, textcoords="offset points", ha="center", color=color
            )
    axes.set_xscale("log", base=2)
    axes.set_xticks(theirs.index, [size_name(budget) for budget in theirs.index])
    axes.set(xlabel="Flash budget in bytes, code and tables", ylabel="Mean test accuracy, %")
    axes.set_title(f"Accuracy against flash on a Cortex-M0+, {sets} sensor data sets", loc="left")
    axes.margins(y=0.15)
    axes.grid(axis="y", color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "rulebit"}):  # the same figures give the same file
        figure.savefig(path, dpi=150, metadata={"Date": None})
