"""Pictures of graphs, which Graphviz lays out."""

import shutil
import subprocess
import warnings
from collections.abc import Callable

from graft._error import Error

MAX_OPS = 80


def render_svg(dot: str) -> str:
    program = shutil.which("dot")
    if program is None:
        raise Error(
            "drawing a graph needs Graphviz, and its program `dot` is not on the PATH; install it"
            " (`apt install graphviz`), or take the text of `to_dot()` elsewhere"
        )
    done = subprocess.run([program, "-Tsvg"], input=dot.encode(), capture_output=True, check=False)
    if done.returncode != 0:
        raise Error(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode()


def show_in_notebook(to_svg: Callable[[], str]) -> str | None:
    """Given None, a notebook shows the object's text."""
    try:
        return to_svg()
    except Error as error:
        warnings.warn(str(error), stacklevel=3)
        return None
