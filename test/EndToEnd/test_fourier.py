import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

raw = tf.raw_ops
C64, C128 = np.complex64, np.complex128
# One stage, several, the greatest radix, and primes that need the convolution.
LENGTHS = [0, 1, 2, 7, 31, 37, 64, 74, 400, 1009, 4096, 31 * 31 * 3]


@pytest.mark.parametrize(("dtype", "tolerance"), [(C64, 2e-6), (C128, 1e-14)])
def test_any_length_at_run_time(build, dtype, tolerance):
    program = build(tf.signal.fft, spec(None, None, dtype=dtype))
    for length in LENGTHS:
        program.check(normal(3, length, dtype=dtype), tolerance=tolerance)
    program.check(normal(0, 37, dtype=dtype))
    # A quadratic method would take 10^10 steps for this prime.
    program.check(normal(1, 100_003, dtype=dtype), tolerance=tolerance)


def test_static_lengths(build):
    lengths = [0, 1, 12, 37, 400, 8192]
    program = build(
        lambda *all: [tf.signal.ifft(z) for z in all], *(spec(None, n, dtype=C64) for n in lengths)
    )
    program.check(*(normal(2, n, dtype=C64) for n in lengths), tolerance=2e-6)


def test_several_axes(build):
    def function(z):
        x = tf.math.real(z)
        return (
            [f(z) for f in (tf.signal.fft2d, tf.signal.ifft2d, tf.signal.fft3d, tf.signal.ifft3d)],
            tf.signal.rfft2d(x, [3, 8]),
            tf.signal.rfft3d(x),
            tf.signal.irfft2d(z, [4, 7]),
            tf.signal.irfft3d(z),
        )

    program = build(function, spec(None, 3, 4, 5, dtype=C128))
    program.check(normal(2, 3, 4, 5, dtype=C128), tolerance=1e-14)


def test_real_transforms_with_a_fed_length(build):
    def function(x, z, length):
        return raw.RFFT(input=x, fft_length=length), raw.IRFFT(input=z, fft_length=length)

    program = build(function, spec(2, None), spec(None, dtype=C64), spec(1, dtype=np.int32))
    x, z = normal(2, 90), normal(46, dtype=C64)
    for length in 1, 2, 9, 41, 74, 90:
        spectrum, _ = program.check(x, z, np.int32([length]), tolerance=2e-6)
        assert not spectrum[:, 0].imag.any()
        assert length % 2 or not spectrum[:, -1].imag.any()
    program.check(x[:, :0], z[:0], np.int32([0]))
    program.check_fails(x, z, np.int32([91]), match="RFFT.*needs 91 elements.*has 90")
    program.check_fails(x, z, np.int32([-1]), match="RFFT.*must not be negative")


def test_a_spectrogram_and_its_inverse(build):
    def function(audio):
        frames = tf.signal.stft(audio, 100, 50, 128)
        return frames, tf.signal.inverse_stft(frames, 100, 50, 128), tf.signal.dct(tf.abs(frames))

    build(function, spec(None, 400)).check(normal(2, 400))
