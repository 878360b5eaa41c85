"""Has the loops that capture one tensor use another. Its other consumers stay as they are.

python examples/swap_captured_value.py MODEL OLD:0 NEW:0 OUT.pb
"""

import sys

import graft
import graft.editor as ge

# A tensor reaches a loop's body as an input of its While op, or in TensorFlow 1 through an Enter.
# So the edit is made there, and an edge straight into the body would be refused.
WAYS_IN = ["While", "StatelessWhile", "Enter"]


def swap_captured_value(old: graft.Tensor, new: graft.Tensor) -> int:
    """Returns how many inputs changed."""
    loops = ge.filter_ops(old.consumers(), ge.op_type(WAYS_IN))
    return ge.reroute_ts(new, old, can_modify=loops)


def main(model: str, old: str, new: str, destination: str) -> None:
    graph = graft.Graph.load(model)
    count = swap_captured_value(graph.get_tensor_by_name(old), graph.get_tensor_by_name(new))
    print(f"changed {count} input(s)")
    graph.save(destination)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
