"""Control edges that keep the reads and writes of variables in the program's order."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from graft._operation import Operation


@dataclass(frozen=True)
class Access:
    """What a node does, beyond giving its outputs."""

    reads: tuple[Hashable, ...] = ()
    writes: tuple[Hashable, ...] = ()
    must_run: bool = False

    def __or__(self, other: "Access") -> "Access":
        return Access(
            tuple(dict.fromkeys(self.reads + other.reads)),
            tuple(dict.fromkeys(self.writes + other.writes)),
            self.must_run or other.must_run,
        )


class Order:
    """Of the nodes in one graph or one function."""

    def __init__(self) -> None:
        #: What all the nodes do together.
        self.access = Access()
        #: Those that run even if no result needs them.
        self.effects: list[Operation] = []
        self._last_write: dict[Hashable, Operation] = {}
        self._reads_since: defaultdict[Hashable, list[Operation]] = defaultdict(list)

    def find_predecessors(self, access: Access) -> list[Operation]:
        touched = access.reads + access.writes
        writes = [self._last_write[each] for each in touched if each in self._last_write]
        reads = [read for each in access.writes for read in self._reads_since[each]]
        return list(dict.fromkeys(writes + reads))

    def get_last_write(self, variable: Hashable) -> Operation | None:
        return self._last_write.get(variable)

    def record(self, node: Operation, access: Access) -> None:
        self.access |= access
        if access.writes or access.must_run:
            self.effects.append(node)
        for variable in access.reads:
            self._reads_since[variable].append(node)
        for variable in access.writes:
            self._last_write[variable] = node
            self._reads_since[variable] = []
