import re
from collections.abc import Mapping
from typing import TypeAlias

#: The file and line that added each node, by the node's name.
Origins: TypeAlias = Mapping[str, tuple[str, int]]


class Error(Exception):
    """A model did not compile, a module did not load, or a call failed."""

    __module__ = "graft"


def add_origin(error: Error, origins: Origins) -> None:
    """Puts the line that added the failed node in front of the message, unless it is there."""
    named = re.search(r"node '(.*?)'", str(error))
    if named and named[1] in origins:
        origin = "{}:{}: ".format(*origins[named[1]])
        if origin not in str(error):
            error.args = (f"{origin}{error}",)
