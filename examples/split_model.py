"""Splits a model in two at a tensor, which may be inside a SavedModel's function.

python examples/split_model.py MODEL TENSOR FRONT.pb BACK.pb

TENSOR is a pattern for the name of the op that gives it, such as "dense/Relu$". Each part keeps the
values of its own variables.
"""

import sys

import graft
import graft.editor as ge


def split(graph: graft.Graph, pattern: str) -> tuple[graft.Graph, graft.Graph]:
    graph.inline_calls()
    graph.prune()
    found = ge.select_ops(pattern, graph=graph)
    if len(found) != 1:
        raise ValueError(f"'{pattern}' must match one op, but matches {[op.name for op in found]}")
    middle = found[0].outputs[0]
    print(f"split at {middle.name}, of shape {middle.shape}")
    return graph.extract(outputs=middle), graph.extract(inputs=middle)


def main(model: str, pattern: str, front_path: str, back_path: str) -> None:
    front, back = split(graft.Graph.load(model), pattern)
    front.save(front_path)
    back.save(back_path)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
