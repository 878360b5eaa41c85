"""Programs in TensorFlow."""

import re

import numpy as np
import tensorflow as tf

from .rounding import drifting

v1 = tf.compat.v1

tf.get_logger().setLevel("ERROR")
# A tf.function brings options of its own into a session.
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


class Session:
    """Runs a graph with no optimizer to change its meaning."""

    def __init__(self, graph, inputs, outputs):
        config = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
        self.session = v1.Session(graph=graph, config=config)
        self.inputs, self.outputs = inputs, outputs

    @staticmethod
    def of_export(exported, request):
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(exported.as_graph_def(), name="")
        slopes = [f"gradients/{name}" for name in request.get("grad", ())]
        return Session(graph, request["inputs"], request["outputs"] + slopes)

    def run(self, arrays):
        """Returns the results, or the error."""
        try:
            feeds = dict(zip(self.inputs, arrays, strict=True))
            return [np.asarray(y) for y in self.session.run(self.outputs, feeds)]
        except tf.errors.OpError as error:
            return error


class Reference(Session):
    """A case's graph. Graft is given `graph_def`, with the keywords in `request`."""

    def __init__(self, case):
        (v1.disable_control_flow_v2 if case.form == "frames" else v1.enable_control_flow_v2)()
        program = case.program
        if case.form == "traced":
            program = tf.function(program, autograph=False)
        with tf.Graph().as_default() as graph:
            v1.set_random_seed(0)
            inputs = [v1.placeholder(x.dtype, x.declared, name) for name, x in case.feeds.items()]
            outputs = [tf.identity(y) for y in program(*inputs)]
            floats = [x for x in inputs if x.dtype.is_floating] if case.gradients else []
            if floats:
                outputs = [tf.identity(sum(map(weigh, outputs), tf.constant(0.0)))]
            self.request = {"inputs": names(inputs), "outputs": names(outputs)}
            self.graph_def = graph.as_graph_def()
            if floats:
                outputs += differentiate(outputs[0], floats)
            if floats and case.gradients == "tensorflow":
                self.request["outputs"], self.graph_def = names(outputs), graph.as_graph_def()
            elif floats:
                self.request |= {"grad": names(floats), "grad_memory": case.gradients}
        super().__init__(graph, inputs, outputs)

    def run(self, arrays):
        results = super().run(arrays)
        if isinstance(results, Exception) and re.search("No OpKernel|No registered", str(results)):
            raise TypeError(results.message)
        return results


def names(tensors):
    return [x.name for x in tensors]


def weigh(y):
    """A sum in which each element has a weight of its own, so that none can stand for another."""
    if not y.dtype.is_floating:
        return 0.0
    terms = tf.reshape(y, [-1]) * tf.cast(tf.range(tf.size(y)) & 7, y.dtype) + tf.reshape(y, [-1])
    return drifting(tf.cast(tf.reduce_sum(terms), tf.float32), terms)


def differentiate(loss, xs):
    slopes = map(tf.convert_to_tensor, tf.gradients(loss, xs, unconnected_gradients="zero"))
    return [tf.identity(drifting(slope, tf.constant(8.0))) for slope in slopes]
