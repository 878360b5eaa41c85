import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec


@pytest.fixture(params=[tf.float16, tf.bfloat16], ids=lambda dtype: dtype.name)
def narrow(request):
    return request.param.as_numpy_dtype


def assert_same_bits(got, want):
    """NaNs need only be NaNs."""
    missing = np.isnan(want.astype(np.float32))
    np.testing.assert_array_equal(np.isnan(got.astype(np.float32)), missing)
    assert got[~missing].tobytes() == want[~missing].tobytes()


def test_every_value_widens_exactly(build, narrow):
    values = np.arange(2**16, dtype=np.uint16).view(narrow)
    (wide,) = build(lambda x: tf.cast(x, tf.float32), spec(None, dtype=narrow)).run(values)
    assert_same_bits(wide, values.astype(np.float32))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_rounding_at_and_beside_every_tie(build, narrow):
    steps = np.arange(0, 2**32, 2**12, dtype=np.uint32)
    values = np.concatenate([steps - 1, steps, steps + 1]).view(np.float32)
    (rounded,) = build(lambda x: tf.cast(x, narrow), spec(None)).run(values)
    assert_same_bits(rounded, values.astype(narrow))


def test_each_op_rounds_in_kernels_and_on_the_host(build, narrow):
    def arithmetic(x, scale):
        return tf.maximum((x * x + x) / (scale * scale + 1), -scale)

    program = build(arithmetic, spec(None, dtype=narrow), spec(dtype=narrow))
    arrays = normal(99).astype(narrow), np.array(0.7, narrow)
    assert_same_bits(program.run(*arrays)[0], program.run_tensorflow(*arrays)[0])


def test_sums_accumulate_in_float32(build, narrow):
    weights = np.ones((4096, 3), narrow)
    program = build(lambda x: (tf.reduce_sum(x, 1), x @ weights), spec(None, 4096, dtype=narrow))
    for result in program.run(np.ones((2, 4096), narrow)):
        assert (result == 4096).all()
