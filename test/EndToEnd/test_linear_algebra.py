import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

# Rows, depth and columns, around the edges of tiles and panels.
SIZES = [(1, 1, 1), (5, 3, 2), (7, 33, 17), (64, 64, 64), (151, 70, 131), (1, 90, 300), (0, 3, 4)]
SIZES += [(3, 0, 4), (3, 4, 0)]


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_products_of_any_size(build, transpose_a, transpose_b):
    program = build(lambda a, b: tf.matmul(a, b, transpose_a, transpose_b), *[spec(None, None)] * 2)
    for rows, depth, columns in SIZES:
        a, b = normal(rows, depth), normal(depth, columns, seed=1)
        program.check(a.T if transpose_a else a, b.T if transpose_b else b)
    program.check_fails(normal(2, 3), normal(4, 5), match="MatMul.*cannot multiply")


@pytest.mark.parametrize("size", SIZES[1:6], ids=str)
def test_a_dense_layer_is_one_kernel(build, target, size):
    rows, depth, columns = size
    weights, bias = normal(columns, depth), normal(columns)
    for batch in (None, max(rows, 9)):
        program = build(
            lambda x: tf.nn.relu(tf.matmul(x, weights, transpose_b=True) + bias), spec(batch, depth)
        )
        program.check(normal(batch or rows, depth))
        # A Vulkan module holds a few variants of it, and picks one by the size.
        assert (program.kernels if target == "cpu" else program.dispatches) == 1


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v2", "native"])
def test_each_vector_width(build, cpu):
    weights = normal(70, 50)
    program = build(lambda x: tf.nn.softmax(tf.floor(x @ weights)), spec(None, 70), cpu=cpu)
    program.check(integers(-3, 3, 31, 70).astype(np.float32))


@pytest.mark.parametrize("dtype", [np.float64, np.int32, np.int64])
def test_products_of_other_types(build, dtype):
    program = build(tf.matmul, *[spec(None, None, dtype=dtype)] * 2)
    program.check(integers(-99, 99, 20, 30).astype(dtype), integers(-99, 99, 30, 45).astype(dtype))


def test_batches_broadcast(build):
    program = build(tf.matmul, spec(None, None, None, 9), spec(None, 9, None))
    program.check(normal(2, 3, 20, 9), normal(3, 9, 70))
    program.check(normal(2, 1, 20, 9), normal(3, 9, 5))
    program.check(normal(2, 3, 1, 9), normal(1, 9, 70))


def test_matrix_times_vector(build):
    matrix = normal(200, 33)
    program = build(
        lambda a, x, y: (a @ x, matrix @ x, tf.matmul(matrix, y, transpose_a=True)),
        spec(50, 33),
        spec(33, 1),
        spec(200, 1),
    )
    program.check(normal(50, 33), normal(33, 1), normal(200, 1))


def test_a_depth_past_a_shaders_loop_limit(build):
    program = build(tf.matmul, *[spec(None, None, dtype=np.int32)] * 2)
    program.check(integers(0, 9, 2, 70_000), integers(0, 9, 70_000, 3))


@pytest.mark.parametrize(
    ("window", "options"),
    [
        ((3, 3, 6, 40), {"strides": 1, "padding": "SAME"}),
        ((1, 1, 6, 70), {"strides": 1, "padding": "VALID"}),
        ((4, 2, 6, 1), {"strides": (2, 3), "padding": "SAME"}),
        ((3, 3, 6, 5), {"strides": 1, "padding": "VALID", "dilations": 2}),
        ((3, 3, 2, 9), {"strides": 1, "padding": "SAME"}),
    ],
    ids=["same", "pointwise", "strided", "dilated", "grouped"],
)
def test_convolutions(build, window, options):
    weights = normal(*window)
    program = build(
        lambda x, w: (tf.nn.conv2d(x, weights, **options), tf.nn.conv2d(x, w, **options)),
        spec(None, None, None, 6),
        spec(*window),
    )
    for shape in [(2, 11, 13, 6), (1, 5, 5, 6)]:
        program.check(normal(*shape), normal(*window, seed=1))


@pytest.mark.parametrize("multiplier", [1, 2])
def test_depthwise_convolution(build, multiplier):
    weights = normal(3, 3, 21, multiplier)
    program = build(
        lambda x: tf.nn.relu6(tf.nn.depthwise_conv2d(x, weights, [1, 2, 2, 1], "SAME")),
        spec(None, None, None, 21),
    )
    program.check(normal(2, 9, 12, 21))


def test_threads_do_not_change_the_bits(build):
    weights, x = normal(300, 500), normal(400, 300)
    one, three = (
        build(lambda x: tf.nn.softmax(x @ weights), spec(None, 300), threads=count).run(x)[0]
        for count in (1, 3)
    )
    np.testing.assert_array_equal(one, three)


def test_cross_product(build):
    program = build(tf.linalg.cross, spec(None, None), spec(None, None))
    program.check(normal(9, 3), normal(9, 3, seed=1))
    program.check_fails(normal(9, 4), normal(9, 4), match="Cross needs vectors of 3 .* got 4")
