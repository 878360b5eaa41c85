"""Runs one traced function in Graft and, exported, in TensorFlow."""

import numpy as np
import tensorflow as tf

import graft

v1 = tf.compat.v1


class Exported:
    """A trace's GraphDef in a session of TensorFlow's."""

    def __init__(self, trace):
        graph = tf.Graph()
        with graph.as_default():
            tf.import_graph_def(trace.graph.as_graph_def(), name="")
        self.trace, self.session = trace, v1.Session(graph=graph)
        self.session.run(trace.initializer.name)

    def __call__(self, *arguments):
        feeds = zip(self.trace.inputs, leaves(arguments), strict=True)
        fetches = [y.name for y in self.trace.outputs], self.trace.effects.name
        return self.session.run(fetches, {x.name: value for x, value in feeds})[0]


def leaves(nest, path=""):
    return list(named_leaves(nest, path).values())


def named_leaves(nest, path=""):
    if not isinstance(nest, (dict, tuple, list)):
        return {} if nest is None else {path: nest}
    children = nest.items() if isinstance(nest, dict) else enumerate(nest)
    return {
        name: leaf
        for key, child in children
        for name, leaf in named_leaves(child, f"{path}[{key}]").items()
    }


def assert_close(got, wanted, tolerance=1e-5):
    """Compares shapes, values, and whether the elements are bools, integers or floats."""
    wanted = named_leaves(wanted)
    for (name, want), each in zip(wanted.items(), leaves(got), strict=True):
        each, want = np.asarray(each), np.asarray(want)
        assert each.shape == want.shape, name
        assert each.dtype.kind.replace("u", "i") == want.dtype.kind.replace("u", "i"), name
        np.testing.assert_allclose(each, want, rtol=tolerance, atol=tolerance, err_msg=name)


def check(function, reference, *calls, target="cpu", tolerance=1e-5, **options):
    """Asserts that `function` gives what `reference` does on each call's arguments."""
    traced = graft.function(function, target=target, **options)
    exported = Exported(traced.trace(*calls[0]))
    dispatches = 0
    for arguments in calls:
        wanted = reference(*arguments)
        got = traced(*arguments)
        dispatches += traced.module.statistics.dispatches
        assert named_leaves(got).keys() == named_leaves(wanted).keys()
        assert_close(got, wanted, tolerance)
        assert_close(exported(*arguments), wanted, tolerance)
    assert (dispatches > 0) == (target == "vulkan")
    return traced
