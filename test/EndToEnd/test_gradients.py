"""The ops that TensorFlow writes into graphs for gradients."""

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

raw = tf.raw_ops


def gradients(function):
    """The gradients of the sum of the squares of `function`'s results, one result at a time."""

    def differentiate(*inputs):
        results = tf.nest.flatten(function(*inputs))
        each = [tf.gradients(y, inputs, y) for y in results]
        return [gradient for gradient in tf.nest.flatten(each) if gradient is not None]

    return differentiate


def test_elementwise_gradients(build):
    def apply(a, b):
        of_results = [raw.TanhGrad, raw.SigmoidGrad, raw.SqrtGrad, raw.RsqrtGrad, raw.InvGrad]
        of_inputs = [raw.ReluGrad, raw.Relu6Grad, raw.LeakyReluGrad]
        of_inputs += [raw.SoftplusGrad, raw.SoftsignGrad]
        return (
            [op(y=a, dy=b) for op in of_results]
            + [op(gradients=b, features=a) for op in of_inputs]
            + [op(gradients=b, outputs=a) for op in (raw.EluGrad, raw.SeluGrad)]
        )

    program = build(apply, spec(None), spec(None))
    program.check(normal(50) * 4, normal(50, seed=1))
    edges = np.meshgrid(np.float32([0, 6, -1, np.inf]), np.float32([0, 1, -2, np.nan]))
    program.check(*(edge.ravel() for edge in edges))
    program.check_fails(normal(3), normal(1), match="TanhGrad")


def test_broadcasts_that_are_decided_at_run_time(build):
    def apply(x, y):
        axes = raw.BroadcastGradientArgs(s0=tf.shape(x), s1=tf.shape(y))
        old_style = tf.reshape(-tf.reduce_sum(x * y, axes[1]), tf.shape(y))
        shape = tf.broadcast_dynamic_shape(tf.shape(x), tf.shape(y))
        return [*gradients(tf.multiply)(x, y), old_style, *axes, shape]

    program = build(apply, spec(None, None), spec(None, None))
    for x, y in [((3, 20), (3, 20)), ((1, 20), (3, 1)), ((1, 4), (1, 4)), ((0, 1), (1, 1))]:
        program.check(normal(*x), normal(*y, seed=1))
    program.check_fails(normal(2, 3), normal(2, 4), match="3 and 4")


def test_reductions_along_fed_axes(build):
    def apply(x, axes):
        return [reduce(x, axes, keepdims=True) for reduce in (tf.reduce_mean, tf.reduce_max)]

    program = build(apply, spec(None, 4, None), spec(2, dtype=np.int32))
    for axes in [(0, 1), (-1, 0)]:
        program.check(normal(3, 4, 5), np.int32(axes))
    program.check_fails(normal(3, 4, 5), np.int32([0, 3]), match="Mean.*out of range")
    program.check_fails(normal(3, 4, 5), np.int32([1, -2]), match="Mean.*twice")


def test_gradients_of_data_movement(build):
    def apply(x):
        return [
            x[1:, ::-2],
            x[-1, None, ..., 1::3],
            x[5:2],
            tf.concat([x, x[:, :2] * 2], -1),
            tf.transpose(x),
            tf.reduce_sum(x, 1),
            tf.pad(x, [[0, 1], [2, 1]], "REFLECT"),
            tf.pad(x, [[2, 0], [2, 3]], "SYMMETRIC"),
        ]

    program = build(gradients(apply), spec(None, None))
    for shape in [(2, 3), (7, 20)]:
        program.check(normal(*shape))


@pytest.mark.parametrize(
    "options",
    [
        {"strides": 1, "padding": "SAME", "dilations": [2, 1]},
        {"strides": 1, "padding": [[0, 0], [4, 0], [1, 3], [0, 0]]},
        {"strides": [2, 3], "padding": "VALID"},
        {"strides": 2, "padding": "SAME", "dilations": [2, 3]},
    ],
)
def test_convolution_gradients(build, options):
    program = build(
        gradients(lambda x, w: tf.nn.conv2d(x, w, **options)),
        spec(None, None, None, 3),
        spec(3, 2, 3, 5),
    )
    for shape in [(2, 9, 10, 3), (1, 4, 2, 3)]:
        program.check(normal(*shape), normal(3, 2, 3, 5))


@pytest.mark.parametrize("size", [(7, 8), (None, None)], ids=["static", "dynamic"])
def test_strided_convolutions_transpose_by_phases(build, size):
    def apply(x):
        return [
            tf.nn.conv2d(x, normal(5, 1, 4, 6), 2, "SAME"),
            tf.nn.conv2d(x, normal(2, 3, 4, 6), [3, 1], [[0, 0], [4, 1], [0, 2], [0, 0]]),
        ]

    program = build(gradients(apply), spec(2, *size, 4))
    for shape in [size] if size[0] else [(1, 1), (6, 9), (7, 8)]:
        program.check(normal(2, *shape, 4))


def test_a_convolution_without_windows_has_zero_gradients(build):
    program = build(
        gradients(lambda x, w: tf.nn.conv2d(x, w, 2, "VALID")),
        spec(None, None, None, 3),
        spec(3, 2, 3, 5),
    )
    dx, dw = program.run(np.full((2, 2, 6, 3), np.inf, np.float32), normal(3, 2, 3, 5))
    np.testing.assert_array_equal(dx, np.zeros((2, 2, 6, 3)))
    np.testing.assert_array_equal(dw, np.zeros((3, 2, 3, 5)))


def test_depthwise_and_3d_convolution_gradients(build):
    def apply(x, w):
        return [
            tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], "SAME"),
            tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "VALID"),
            tf.nn.conv3d(x[None], w[None], [1, 2, 1, 2, 1], "SAME"),
        ]

    program = build(gradients(apply), spec(None, None, None, 3), spec(3, 2, 3, 2))
    program.check(normal(3, 8, 7, 3), normal(3, 2, 3, 2))


def test_depthwise_convolution_with_dynamic_channels(build):
    program = build(
        gradients(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], "SAME")),
        *[spec(None, None, None, None)] * 2,
    )
    for shape in [(3, 2, 4, 2), (1, 1, 1, 3)]:
        program.check(normal(2, 6, 5, shape[2]), normal(*shape))


def test_a_gradient_of_the_wrong_size_fails(build):
    program = build(
        lambda dy, w: tf.nn.conv2d_transpose(dy, w, [1, 6, 6, 2], 2, name="up"),
        spec(1, None, 3, 4),
        spec(3, 3, 2, 4),
    )
    program.check(normal(1, 3, 3, 4), normal(3, 3, 2, 4))
    program.check_fails(normal(1, 4, 3, 4), normal(3, 3, 2, 4), match="up.*size 3 on axis 1")


def test_pooling_gradients(build):
    def apply(x):
        return [
            tf.nn.avg_pool2d(x, 3, 2, "SAME"),
            tf.nn.avg_pool3d(x[None], 2, [1, 3, 1], "VALID"),
            tf.nn.max_pool2d(x, 3, 2, "SAME"),
            tf.nn.max_pool2d(x, 2, 1, "VALID"),
        ]

    program = build(gradients(apply), spec(None, None, None, 3))
    program.check(normal(2, 9, 6, 3))
    program.check(integers(-1, 2, 2, 4, 5, 3).astype(np.float32))


def test_cross_entropies(build):
    def apply(logits, labels):
        return [
            *raw.SparseSoftmaxCrossEntropyWithLogits(features=logits, labels=labels, name="loss"),
            *raw.SoftmaxCrossEntropyWithLogits(features=logits, labels=tf.abs(logits[:1])),
            raw.InTopKV2(predictions=tf.round(logits), targets=labels * 2 - 1, k=3),
        ]

    program = build(apply, spec(None, None), spec(None, dtype=np.int32))
    program.check(normal(20, 7) * 30, integers(0, 7, 20))
    program.check_fails(normal(2, 7), np.int32([0, 7]), match="loss.*label 7")


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_batch_normalization(build, layout):
    def apply(x, scale):
        results = [raw.BiasAddGrad(out_backprop=x, data_format=layout)]
        for training in (True, False):
            y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
                x, scale, -scale, scale, scale * scale, 0.01, layout, training, None, 0.25
            )
            results += [y, mean, variance, tf.gradients(y, x, tf.exp(x))]
        return results

    program = build(apply, spec(None, 3, None, 3), spec(3))
    program.check(normal(2, 3, 5, 3), normal(3), tolerance=1e-4)


def test_local_response_normalization(build):
    program = build(
        gradients(lambda x: tf.nn.lrn(x, depth_radius=2, bias=2, alpha=0.3, beta=0.75)),
        spec(None, 2, 3, None),
    )
    for channels in (1, 11):
        program.check(normal(2, 2, 3, channels))


def test_grouped_convolution_gradients(build):
    """TensorFlow has none on the CPU, so they are compared with each group's own."""

    def together(x, w):
        return [tf.nn.conv2d(x, w, stride, "SAME") for stride in (1, 2)]

    def apart(x, w):
        groups = map(together, tf.split(x, 2, 3), tf.split(w, 2, 3))
        return [tf.concat(parts, 3) for parts in zip(*groups, strict=True)]

    specs = spec(None, None, None, 4), spec(3, 2, 2, 6)
    arrays = normal(2, 5, 6, 4), normal(3, 2, 2, 6)
    wanted = build(gradients(apart), *specs).check(*arrays)
    for got, want in zip(build(gradients(together), *specs).run(*arrays), wanted, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("method", ["Bilinear", "Bicubic", "NearestNeighbor"])
@pytest.mark.parametrize("mode", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_resizing(build, method, mode):
    def gradient(x, size):
        y = getattr(tf.raw_ops, f"Resize{method}")(images=x, size=size, **mode)
        return tf.gradients(y * y, x)

    program = build(gradient, spec(2, None, None, 3), spec(2, dtype=np.int32))
    for size in [(13, 4), (1, 7)]:
        program.check(normal(2, 6, 7, 3), np.int32(size))


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_cropping(build, method):
    def gradient(x, boxes, size):
        y = tf.image.crop_and_resize(x, boxes, [1, 0, 1], size, method)
        return tf.gradients(y * y, [x, boxes])

    program = build(gradient, spec(2, None, 9, 3), spec(3, 4), spec(2, dtype=np.int32))
    boxes = np.float32([[0.1, 0.2, 0.8, 0.9], [0.9, 0.7, 0.15, 0.1], [-0.3, 0.4, 0.6, 1.4]])
    for size in [(5, 4), (1, 3)]:
        program.check(normal(2, 8, 9, 3), boxes, np.int32(size))


def test_max_pool_3d_gives_ties_to_the_first(build):
    program = build(
        lambda x: tf.gradients(tf.nn.max_pool3d(x, 3, 2, "SAME") ** 2, x), spec(1, None, 5, 4, 2)
    )
    program.check(np.round(normal(1, 6, 5, 4, 2)))
