"""Builds graphs node by node."""

import numpy as np


def apply(op_type, *inputs, name=None, **attrs):
    return inputs[0].graph.create_op(op_type, inputs, attrs, name).outputs[0]


def placeholder(graph, name, shape=None, dtype=np.float32):
    return graph.create_op("Placeholder", [], {"dtype": dtype, "shape": shape}, name).outputs[0]


def constant(graph, value, dtype=np.float32, name=None):
    attrs = {"dtype": dtype, "value": np.asarray(value, dtype)}
    return graph.create_op("Const", [], attrs, name).outputs[0]


def add_loop(start, step, name="loop"):
    """A TensorFlow 1 loop that applies `step` while a placeholder holds."""
    graph = start.graph
    with graph.name_scope(name):
        go = apply("Enter", placeholder(graph, "go", (), bool), frame_name=name, is_constant=True)
        enter = apply("Enter", start, frame_name=name)
        merge = apply("Merge", enter, enter)
        done, going = graph.create_op("Switch", [merge, apply("LoopCond", go)]).outputs
        merge.op.set_input(1, apply("NextIteration", step(apply("Identity", going))))
        return apply("Exit", done)
