"""The shapes that a graph's tensors have before it is compiled, beside TensorFlow's."""

import numpy as np
import pytest
import tensorflow as tf

import graft

v1 = tf.compat.v1


def load_without_notes(graph):
    """Drops the shapes that TensorFlow wrote down, so that each has to be inferred."""
    graph_def = graph.as_graph_def()
    for nodes in (graph_def.node, *(each.node_def for each in graph_def.library.function)):
        for node in nodes:
            for name in ("_output_shapes", "output_shapes"):
                node.attr.pop(name, None)
    return graft.Graph.load(graph_def)


def assert_shapes_are_tensorflows(build):
    with tf.Graph().as_default() as original:
        x = v1.placeholder(tf.float32, [None, 6, 4])
        tensors = tf.nest.flatten(build(x))
    graph = load_without_notes(original)
    for tensor in tensors:
        wanted = None if tensor.shape.rank is None else tuple(tensor.shape)
        assert graph.get_tensor_by_name(tensor.name).shape == wanted, tensor.name


def test_rules_give_shapes():
    assert_shapes_are_tensorflows(
        lambda x: [
            tf.nn.conv2d(x[..., None], tf.ones([3, 3, 1, 5]), 2, "SAME"),
            *(tf.einsum("bij,bkj->bik", x, x), x[1:, None, ::2, -1], tf.split(x, [1, -1], 2)),
            *(tf.math.top_k(x, 2), tf.where(x > 0), tf.reduce_sum(x, 1), tf.range(0.0, 2.0, 0.5)),
            tf.raw_ops.Equal(x=x, y=x[0], incompatible_shape_error=True),
        ]
    )


def test_partly_known_sizes_flow():
    def build(x):
        sizes = tf.shape(x)
        return [
            tf.reshape(x, [sizes[0], sizes[1] * 2, 2]),
            tf.zeros(tf.concat([sizes[:1], [7], sizes[2:]], 0)),
            tf.fill(tf.cast(sizes, tf.int64), 1),
            tf.tile(x, [2, tf.rank(x), 1]),
        ]

    assert_shapes_are_tensorflows(build)


def test_unknown_ranks_say_what_they_can():
    def build(x):
        y = v1.placeholder(tf.float32)
        return [
            *(y + x, tf.reduce_sum(y, 5), tf.shape(y), tf.rank(y), tf.reshape(y, [-1, 3])),
            *(tf.raw_ops.MatMul(a=y, b=x[0]), tf.nn.conv2d(y, tf.ones([1, 1, 2, 3]), 1, "SAME")),
        ]

    assert_shapes_are_tensorflows(build)


def test_variables_lists_and_strings():
    def build(x):
        resource = tf.Variable(np.ones((5, 2), np.float32))
        reference = v1.Variable([1, 2, 3], use_resource=False)
        rows = tf.raw_ops.TensorListFromTensor(tensor=x, element_shape=[6, -1])
        options = {"input_handle": rows, "element_shape": -1, "element_dtype": tf.float32}
        return [
            *(
                resource.read_value(),
                resource.sparse_read([0, 1, 1]),
                v1.assign_add(reference, [1] * 3),
            ),
            tf.raw_ops.TensorListGetItem(index=0, **options),
            tf.raw_ops.TensorListStack(num_elements=9, **options),
            tf.stack([tf.constant(["a", "b"])] * 3, 1),
        ]

    assert_shapes_are_tensorflows(build)


def test_functions_branches_and_loops():
    def build(x):
        invariants = tf.TensorShape([None, None, 4]), x.shape
        return [
            tf.function(tf.transpose, autograph=False)(x),
            tf.cond(x[0, 0, 0] > 0, lambda: x[:, :2], lambda: x),
            tf.while_loop(
                lambda y, z: tf.size(y) < 99,
                lambda y, z: (tf.concat([y, z], 1), z),
                (x, x),
                invariants,
            ),
        ]

    assert_shapes_are_tensorflows(build)


def test_a_loop_that_tf_gradients_rewrote():
    with tf.Graph().as_default() as original:
        x = v1.placeholder(tf.float32, [3])
        y, z = tf.while_loop(
            lambda y, _: y[0] < 9,
            lambda y, _: (y * y, tf.ones([1, 4])),
            (x, tf.ones([2, 4])),
            (x.shape, tf.TensorShape([None, 4])),
        )
        tf.gradients(y, x)
    graph = graft.Graph.load(original.as_graph_def())
    assert [graph.get_tensor_by_name(each.name).shape for each in (y, z)] == [(3,), (None, 4)]


def test_what_graft_cannot_compile_is_no_misfit():
    with graft.Graph().as_default():
        x, axis = graft.placeholder(float, [None, 3]), graft.placeholder(int, [])
        assert graft.raw_op("Sum", x, axis).shape is None
        assert graft.raw_op("Squeeze", x).shape is None
        assert graft.raw_op("Reshape", x, graft.placeholder(int, [None])).shape is None
        words = np.zeros(2, np.uint64)
        three_fry = graft.raw_op("StatelessRandomUniformV2", [4], words[:1], words, 2)
        assert three_fry.dtype == np.float32
        graft.check(False, "fails only once it runs")
        with pytest.raises(ValueError, match="cannot squeeze axis 1, whose size is 3"):
            graft.raw_op("Squeeze", x, squeeze_dims=[1])
