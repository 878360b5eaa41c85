"""Runs one graph in TensorFlow and in Graft."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.grappler import tf_optimizer

import graft

v1 = tf.compat.v1


def spec(*shape, dtype=np.float32):
    return tf.TensorSpec(shape, dtype)


COUNT = spec(dtype=np.int32)


def repeat(count, step, *state, **options):
    """Runs `step(trip, *state)` `count` times."""
    return tf.while_loop(
        lambda i, *_: i < count, lambda i, *s: (i + 1, *step(i, *s)), (0, *state), **options
    )[1:]


def normal(*shape, dtype=np.float32, seed=0):
    draw = np.random.default_rng([seed, *shape]).standard_normal
    is_complex = np.dtype(dtype).kind == "c"
    return np.asarray(draw(shape) + 1j * draw(shape) if is_complex else draw(shape), dtype)


def integers(low, high, *shape, dtype=np.int32):
    return np.random.default_rng(shape).integers(low, high, shape, dtype)


def lower(graph, outputs):
    with graph.as_default():
        meta_graph = v1.train.export_meta_graph()
    meta_graph.collection_def["train_op"].node_list.value.extend(y.name for y in outputs)
    for function in [meta_graph.graph_def, *meta_graph.graph_def.library.function]:
        for node in getattr(function, "node", None) or function.node_def:
            node.attr["_lower_using_switch_merge"].b = True
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.optimizers.append("function")
    config.graph_options.rewrite_options.min_graph_nodes = -1
    return tf_optimizer.OptimizeGraph(config, meta_graph)


class Program:
    """`function` as a GraphDef. With `frames`, its loops and branches are in TF1's form.

    If `lowered`, they are written as functions, which TensorFlow's optimizer turns into frames.
    With `by`, the numbers of some inputs, each side adds its own gradients of the one output.
    """

    def __init__(self, function, specs, folder, *, frames=False, lowered=False, by=(), **options):
        graph = tf.Graph()
        (v1.disable_control_flow_v2 if frames else v1.enable_control_flow_v2)()
        try:
            with graph.as_default():
                self.inputs = [v1.placeholder(each.dtype, each.shape) for each in specs]
                self.outputs = [tf.identity(y) for y in tf.nest.flatten(function(*self.inputs))]
                graph_def = lower(graph, self.outputs) if lowered else graph.as_graph_def()
                names, xs = [y.name for y in self.outputs], [self.inputs[i] for i in by]
                if xs:
                    options["grad"] = [x.name for x in xs]
                    slopes = tf.gradients(self.outputs, xs, unconnected_gradients="zero")
                    self.outputs += map(tf.convert_to_tensor, slopes)
        finally:
            v1.enable_control_flow_v2()
        path = folder / "graph.pb"
        self.op_types = {node.op for node in graph_def.node}
        path.write_bytes(graph_def.SerializeToString())
        self.module = graft.compile(
            path,
            inputs=[x.name for x in self.inputs],
            outputs=names,
            report=True,
            **options,
        )
        # Grappler's rewrites change results at the edges that the tests look at.
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        self.session = v1.Session(graph=graph, config=config)
        self.dispatches = 0

    def run(self, *arrays):
        try:
            results = self.module(*arrays)
        finally:
            self.dispatches += self.module.statistics.dispatches
        return list(results) if isinstance(results, tuple) else [results]

    def run_tensorflow(self, *arrays):
        return self.session.run(self.outputs, dict(zip(self.inputs, arrays, strict=True)))

    def check(self, *arrays, tolerance=1e-5):
        """Asserts TensorFlow's results. Floats may differ by `tolerance` of the largest one."""
        results = self.run(*arrays)
        for number, want in enumerate(map(np.asarray, self.run_tensorflow(*arrays))):
            got, which = results[number], f"output {number}"
            if want.dtype.kind in "fc":
                scale = np.abs(want[np.isfinite(want)]).max(initial=0)
                np.testing.assert_allclose(
                    got, want, rtol=tolerance, atol=tolerance * scale, err_msg=which, strict=True
                )
            else:
                np.testing.assert_array_equal(got, want, which, strict=True)
        return results

    def check_fails(self, *arrays, match):
        with pytest.raises(tf.errors.OpError):
            self.run_tensorflow(*arrays)
        with pytest.raises(graft.Error, match=match):
            self.run(*arrays)

    @property
    def kernels(self):
        return int(self.module.report.split("kernels: ")[1].split(";")[0])
