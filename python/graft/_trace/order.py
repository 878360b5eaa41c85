"""Control edges that keep the reads and writes of variables in the program's order."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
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
        self._effects: list[Operation] = []
        #: For each variable, the nodes that use it, and whether each writes.
        self._uses: defaultdict[Hashable, list[tuple[Operation, bool]]] = defaultdict(list)

    @property
    def effects(self) -> list[Operation]:
        """The nodes that run even if no result needs them."""
        return [node for node in self._effects if not node.is_deleted]

    def _find_latest(self, variable: Hashable) -> Iterator[tuple[Operation, bool]]:
        """Goes back as far as the last write. An edit or a rollback may have deleted any use."""
        for node, writes in reversed(self._uses[variable]):
            if not node.is_deleted:
                yield node, writes
                if writes:
                    return

    def find_predecessors(self, access: Access) -> list[Operation]:
        writes = filter(None, map(self.get_last_write, access.reads))
        uses = [node for each in access.writes for node, _ in self._find_latest(each)]
        return list(dict.fromkeys([*writes, *reversed(uses)]))

    def get_last_write(self, variable: Hashable) -> Operation | None:
        uses = reversed(self._uses[variable])
        return next((node for node, writes in uses if writes and not node.is_deleted), None)

    def record(self, node: Operation, access: Access) -> None:
        self.access |= access
        if access.writes or access.must_run:
            self._effects.append(node)
        for variable in dict.fromkeys(access.reads + access.writes):
            self._uses[variable].append((node, variable in access.writes))
