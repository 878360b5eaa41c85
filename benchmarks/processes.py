"""Runs Graft's tools for the benchmarks."""

import subprocess
import tempfile
import time
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / "build/bin"


def measure(tool: str | Path, *arguments: str | Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run of a tool, or of a program at a full path.

    GNU time stands between, since a child's peak starts at its parent's, which holds TensorFlow.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        subprocess.run(
            ["/usr/bin/time", "-f%M", "-o", report.name, TOOLS / tool, *arguments], check=True
        )
        return time.perf_counter() - start, int(report.read()) * 1024 / 1e6
