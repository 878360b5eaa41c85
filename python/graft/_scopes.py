"""What a new op takes from the code around it: its graph, scopes and source line."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graft._graph import Graph
    from graft._operation import Operation

_PACKAGE = os.path.dirname(__file__) + os.sep
_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\\/>-]*")


@dataclass(frozen=True)
class Scopes:
    name: str = ""
    device: str = ""
    control_inputs: tuple[Operation, ...] = ()


# Each thread has its own.
default_graph: ContextVar[Graph | None] = ContextVar("default_graph", default=None)
_scopes: ContextVar[dict[Graph, Scopes]] = ContextVar("scopes")


def get_scopes(graph: Graph) -> Scopes:
    return _scopes.get({}).get(graph) or Scopes()


@contextlib.contextmanager
def change_scopes(graph: Graph, **changes: Any) -> Iterator[None]:
    token = _scopes.set(_scopes.get({}) | {graph: replace(get_scopes(graph), **changes)})
    try:
        yield
    finally:
        _scopes.reset(token)


def join_name(scope: str, name: str) -> str:
    """`name` within `scope`, unless it ends in a slash, which marks a whole name."""
    joined = f"{scope}/{name}" if scope and not name.endswith("/") else name
    if not name or not _NAME.fullmatch(joined):
        raise ValueError(f"{name!r} is not a valid name; use letters, digits and _ . / -")
    return joined


def _find_outer_frame() -> tuple[FrameType | None, int]:
    """The innermost call from outside this package, and how far it is above this one."""
    frame: FrameType | None = sys._getframe()
    depth = 0
    while frame and frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def find_caller() -> tuple[str, int]:
    """The file and line of the innermost call from outside this package."""
    frame, _ = _find_outer_frame()
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


def warn_caller(message: str) -> None:
    """Python shows a warning once for each line, so that has to be the user's line."""
    warnings.warn(message, stacklevel=_find_outer_frame()[1])
