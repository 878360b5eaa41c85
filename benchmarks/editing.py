"""Times loading, walking, editing and saving a graph of 100,000 nodes, from Python."""

import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graft
import graft.editor as ge

LAYERS = 25_000
EDITS = 1_000
WIDTH = 8


def apply(op_type: str, *inputs: graft.Tensor) -> graft.Tensor:
    return inputs[0].graph.create_op(op_type, inputs).outputs[0]


def build() -> graft.Graph:
    """One chain of residual layers, so that each edit has all the rest before or after it."""
    graph = graft.Graph()
    random = np.random.default_rng(0)
    y = graph.create_op("Placeholder", [], {"dtype": "float32", "shape": (None, WIDTH)}).outputs[0]
    for layer in range(LAYERS):
        with graph.name_scope(f"layer{layer}"):
            attrs = {"dtype": "float32", "value": random.random((WIDTH, WIDTH), np.float32)}
            weights = graph.create_op("Const", [], attrs).outputs[0]
            y = apply("AddV2", y, apply("Tanh", apply("MatMul", y, weights)))
    return graph


def edit(graph: graft.Graph, layer: int, kind: int) -> None:
    tanh = graph.get_operation_by_name(f"layer{layer}/Tanh")
    [product], [activation] = tanh.inputs, tanh.outputs
    if kind == 0:
        inserted = apply("Relu", activation)
        ge.reroute_ts(inserted, activation, cannot_modify=inserted.op)
    elif kind == 1:
        ge.bypass(tanh)
        graph.delete(tanh)
    elif kind == 2:
        ge.swap_ts(product.op.inputs[0], activation, can_modify=activation.consumers())
    else:
        product.op.set_attr("transpose_b", True)


@contextlib.contextmanager
def timed(what: str, limit: float, misses: list[str]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    print(f"| {what} | {seconds:.2f} | {limit} |", flush=True)
    if seconds >= limit:
        misses.append(what)


def main() -> None:
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.pb"
        build().save(path)
        print("| Step | Seconds | Target |\n|---|---|---|")
        with timed("Load", 5, misses):
            graph = graft.Graph.load(path)
        with timed("Walk over all of it", 1, misses):
            ops = ge.get_backward_walk_ops(graph.get_operation_by_name(f"layer{LAYERS - 1}/AddV2"))
        assert len(ops) == 4 * LAYERS + 1
        layers = np.random.default_rng(0).choice(LAYERS, EDITS, replace=False)
        with timed(f"{EDITS:,} local edits, with the first inference of shapes", 1, misses):
            for number, layer in enumerate(layers):
                edit(graph, layer, number % 4)
        with timed("Save", 5, misses):
            graph.save(path)
    if misses:
        sys.exit(f"too slow: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
