"""Draws the comparison's speed-ups."""

from pathlib import Path

import matplotlib.pyplot as plt


def draw_speedups(speedups: dict[str, tuple[str, float]], path: Path) -> None:
    """`speedups` has each workload's family and figure. A loss points to the left."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "graft", "font.size": 10})
    figure, axes = plt.subplots(figsize=(8, 0.9 + 0.28 * len(speedups)), layout="constrained")
    for family in dict.fromkeys(family for family, _ in speedups.values()):
        members = {name: ratio for name, (own, ratio) in speedups.items() if own == family}
        bars = axes.barh(list(members), [r - 1 for r in members.values()], left=1, label=family)
        axes.bar_label(bars, [f"{ratio:.2f}" for ratio in members.values()], padding=3)
    ratios = [ratio for _, ratio in speedups.values()]
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xlim(min(*ratios, 1) / 1.5, max(*ratios, 1) * 1.7)
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.margins(y=0.02)
    axes.set_xlabel("Speed-up over the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
