import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

EDGES = [0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 1e-8, 30, -30, 1e30, np.inf, -np.inf, np.nan]
INTEGER_TYPES = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]


def all_pairs(values, dtype):
    values = np.array(values, dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def test_a_chain_is_one_kernel_for_any_length(build):
    program = build(lambda x: tf.tanh(x * x + 1) * tf.sigmoid(x) - tf.exp(-x * x), spec(None))
    assert program.kernels == 1
    for length in [0, 1, 15, 16, 17, 4096, 4097, 100_003]:
        program.check(normal(length))


def test_any_size_may_broadcast_at_run_time(build):
    program = build(lambda x, y: tf.tanh(x) * y + x, spec(None, None), spec(None, None))
    for left, right in [
        ((5, 37), (5, 37)),
        ((1, 37), (5, 37)),
        ((5, 1), (1, 37)),
        ((5, 37), (1, 1)),
        ((0, 37), (1, 37)),
        ((5, 1), (5, 0)),
    ]:
        program.check(normal(*left), normal(*right, seed=1))
    program.check_fails(normal(2, 3), normal(2, 4), match=r"mul.*\[2, 3\] and \[2, 4\]")


@pytest.mark.parametrize("count", [16, 48], ids=["on the host", "in a kernel"])
def test_functions_at_their_edges(build, count):
    functions = [tf.exp, tf.math.expm1, tf.math.log, tf.math.log1p, tf.tanh, tf.sigmoid]
    functions += [tf.math.erf, tf.sqrt, tf.math.rsqrt, tf.floor, tf.math.ceil, tf.round, tf.sign]
    functions += [tf.sin, tf.cos, tf.atan, tf.asinh, tf.math.erfc, lambda x: x**1.25]
    functions += [tf.abs, tf.negative, tf.nn.relu]
    program = build(lambda x, y: [*(f(x) for f in functions), y + y], spec(count), spec(None))
    arrays = np.resize(np.float32(EDGES), count), normal(3)
    for got, want in zip(program.run(*arrays), program.run_tensorflow(*arrays), strict=True):
        np.testing.assert_allclose(got, want, rtol=2e-6, atol=1e-37)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_exact_up_to_the_last_half(build, dtype):
    last = 1 / np.finfo(dtype).eps
    x = dtype([*np.arange(0, 5, 0.25), last - 1.5, last - 0.5, last, last + 1, 2 * last + 2])
    x = np.concatenate([x, np.nextafter(x[1:], 0), np.nextafter(x[1:], np.inf)])
    x = np.concatenate([x, -x])
    functions = [tf.floor, tf.math.ceil, tf.math.rint]
    program = build(lambda x: [f(x) for f in functions], spec(None, dtype=dtype))
    for got, want in zip(program.run(x), program.run_tensorflow(x), strict=True):
        np.testing.assert_array_equal(got, want)
        np.testing.assert_array_equal(np.signbit(got), np.signbit(want))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_zero_does_not_hide_nan(build, dtype):
    program = build(lambda x: (x * 0, 0 * x, 0 / x, x / 0, x - x), spec(None, dtype=dtype))
    program.check(np.array(EDGES, dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_arithmetic_follows_ieee(build, dtype):
    functions = [tf.add, tf.subtract, tf.multiply, tf.divide, tf.maximum, tf.minimum]
    functions += [tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater, tf.greater_equal]
    both = [spec(None, dtype=dtype)] * 2
    program = build(lambda x, y: [f(x, y) for f in functions], *both)
    arrays = all_pairs(EDGES, dtype)
    for got, want in zip(program.run(*arrays), program.run_tensorflow(*arrays), strict=True):
        np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps, atol=1e-37)


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integer_arithmetic_wraps_and_divides(build, dtype):
    functions = [tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum, tf.less]
    functions += [tf.math.floordiv, tf.math.floormod, tf.truncatediv, tf.bitwise.bitwise_xor]
    program = build(lambda x, y: [f(x, y) for f in functions], *[spec(None, dtype=dtype)] * 2)
    limits = np.iinfo(dtype)
    values = [1, 2, 7, 100, limits.max, *([-2, -7, limits.min] if limits.min else [])]
    program.check(*all_pairs(values, dtype))


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_shifts_clamp_their_count(build, dtype):
    functions = [tf.bitwise.left_shift, tf.bitwise.right_shift]
    program = build(lambda x, y: [f(x, y) for f in functions], *[spec(None, dtype=dtype)] * 2)
    limits = np.iinfo(dtype)
    values = [0, 1, 5, limits.bits - 1, limits.bits, limits.max]
    program.check(*all_pairs([*values, *([-3, limits.min] if limits.min else [])], dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_integer_powers_wrap_and_need_no_negative_exponent(build, dtype):
    program = build(lambda x, y: tf.pow(x - 3, y, name="raise"), *[spec(None, dtype=dtype)] * 2)
    program.check(*all_pairs([0, 1, 2, 3, 4, 5, 6, 31, np.iinfo(dtype).max], dtype))
    program.check_fails(*all_pairs([2, -1], dtype), match="raise.*negative power")


def test_functions_that_branch_fuse_with_products_and_sums(build):
    def function(x, w):
        return tf.sin(tf.matmul(x, w)), tf.reduce_sum(tf.cos(x) + x % 7, 1)

    program = build(function, spec(None, 8), spec(8, None))
    # Whole numbers, so that the products are exact.
    x = integers(-3000, 3000, 37, 8) * np.int32([1, 1, 1, 1, 1, 1, 1, 2])
    program.check(x.astype(np.float32), integers(-2, 3, 8, 45).astype(np.float32))


def test_the_angle_of_a_constant_origin_is_zero(build):
    program = build(lambda x: x + tf.atan2(0.0, 0.0), spec(None))
    program.check(normal(40))


def test_division_by_zero_names_the_node(build):
    program = build(lambda x: tf.math.floordiv(7, x - 1, name="share"), spec(None, dtype=np.int32))
    program.check_fails(np.arange(40, dtype=np.int32), match="share.*division by zero")
    program.check(np.arange(2, 40, dtype=np.int32))


def test_the_lowest_integer_over_minus_one_does_not_trap(build):
    program = build(lambda x, y: (x // y, x % y), *[spec(None, dtype=np.int32)] * 2)
    quotient, rest = program.run(np.int32([-(2**31), 5]), np.int32([-1, -1]))
    assert quotient.tolist() == [-(2**31), -5]
    assert rest.tolist() == [0, 0]


@pytest.mark.parametrize("source", [bool, np.uint8, np.int16, np.uint32, np.int64, np.float64])
def test_casts(build, source):
    types = [bool, *INTEGER_TYPES, np.float32, np.float64]
    program = build(lambda x: [tf.cast(x, each) for each in types], spec(None, dtype=source))
    if np.dtype(source).kind == "f":
        program.check(np.abs(normal(50, dtype=source)) * 30)
    else:
        program.check(integers(-(2**40), 2**40, 50, dtype=np.int64).astype(source))


def test_floats_that_fit_no_integer_cast_to_the_lowest(build):
    program = build(lambda x: tf.cast(x, tf.int32), spec(None))
    (result,) = program.run(np.float32([np.nan, np.inf, -1e20, 3e9, -2.9]))
    assert result.tolist() == [-(2**31)] * 4 + [-2]


def test_bools_in_and_out(build):
    program = build(
        lambda p, x: (tf.where(p, x, -x), ~p & (x > 0)), spec(None, dtype=bool), spec(None)
    )
    program.check(normal(77, seed=1) > 0, normal(77))


def test_more_scalars_than_push_constants_hold(build):
    def scale(x, *factors):
        for factor in factors:
            x = x * 0.5 + factor
        return x

    program = build(
        lambda x, f: scale(x, *tf.unstack(f * f + 1)),
        spec(None, dtype=np.float64),
        spec(16, dtype=np.float64),
    )
    program.check(normal(30, dtype=np.float64), normal(16, dtype=np.float64))


@pytest.mark.parametrize("wide", [np.int32, np.int64, np.uint64])
def test_widened_integers_compare_with_constants(build, wide):
    def compare(*narrow):
        widened = [tf.cast(x, wide) for x in (*narrow, tf.range(tf.size(narrow[0])))]
        limits = [0, 7, 2**31 - 1, *([-3] if wide != np.uint64 else [])]
        return [tf.stack([f(x, n) for f in (tf.less, tf.greater) for n in limits]) for x in widened]

    types = [np.int8, np.uint8, np.int16, np.int32, np.uint32]
    program = build(compare, *(spec(None, dtype=each) for each in types))
    program.check(*(np.arange(-10, 10).astype(each) for each in types))


def test_shapes_that_do_not_broadcast_are_unequal(build):
    def function(x, y):
        # With a known rank, the reductions get constant axes and fail in TensorFlow too.
        x = tf.compat.v1.placeholder_with_default(x, None)
        same, differs = (
            op(x=x, y=y, incompatible_shape_error=False)
            for op in (tf.raw_ops.Equal, tf.raw_ops.NotEqual)
        )
        return tf.reduce_all(same), tf.reduce_mean(tf.cast(differs, tf.float32))

    program = build(function, spec(None, None), spec(None))
    for length in 0, 1, 3, 4:
        program.check(np.ones((2, 3), np.float32), np.ones(length, np.float32))


def test_quantize_and_dequantize_gradient(build):
    def gradients(x, low):
        quantize = tf.quantization.quantize_and_dequantize_v2
        whole = quantize(x, -1, 0.5, range_given=True)
        rows = quantize(x, low, low + 1, range_given=True, axis=0)
        return tf.gradients(whole, x, x), tf.gradients(rows, [x, low], x)

    build(gradients, spec(2, None), spec(2)).check(normal(2, 20), np.float32([-1, 0]))


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_quantize_and_dequantize(build, given, signed):
    def quantize(x):
        options = {"input": x, "signed_input": signed, "range_given": given}
        return (
            tf.raw_ops.QuantizeAndDequantizeV2(
                input_min=-1, input_max=2, num_bits=4, round_mode="HALF_UP", **options
            ),
            tf.raw_ops.QuantizeAndDequantizeV3(
                input_min=[-2, 0],
                input_max=[1, 1],
                num_bits=6,
                axis=1,
                narrow_range=True,
                **options,
            ),
        )

    build(quantize, spec(None, 2, 9)).check(normal(5, 2, 9))
