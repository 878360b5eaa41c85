import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

raw = tf.raw_ops


@pytest.mark.parametrize("options", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_resizing(build, options):
    def apply(x, size):
        ops = (raw.ResizeBilinear, raw.ResizeNearestNeighbor, raw.ResizeBicubic)
        return [op(images=x, size=size, **options) for op in ops]

    program = build(apply, spec(None, None, None, 3), spec(2, dtype=np.int32))
    for shape in [(2, 7, 10, 3), (1, 1, 2, 3)]:
        for size in [(13, 21), (1, 3), (7, 4)]:
            program.check(normal(*shape), np.int32(size))
    program.check_fails(normal(1, 2, 2, 3), np.int32([0, 3]), match="Resize.*not positive")


def test_crop_and_resize(build):
    def apply(x, boxes, owners):
        return [
            tf.image.crop_and_resize(x, boxes, owners, size, method, extrapolation_value=5)
            for size, method in [((7, 4), "bilinear"), ((1, 6), "nearest")]
        ]

    program = build(apply, spec(None, None, None, 2), spec(None, 4), spec(None, dtype=np.int32))
    x, boxes = normal(3, 9, 12, 2), integers(-1, 12, 40, 4).astype(np.float32) / 10
    program.check(x, boxes, integers(0, 3, 40))
    program.check(x, boxes[:0], integers(0, 3, 0))
    program.check_fails(x, boxes[:1], np.int32([3]), match="CropAndResize.*box index 3")


def test_quantization(build):
    def apply(x, low, high):
        ranges = {"min": low, "max": high, "num_bits": 5, "narrow_range": True}
        first = {"min": low[0], "max": high[0]}
        return [
            raw.FakeQuantWithMinMaxArgs(inputs=x, min=-1.3, max=0.9),
            raw.FakeQuantWithMinMaxArgsGradient(gradients=-x, inputs=x, min=-1.3, max=0.9),
            raw.FakeQuantWithMinMaxVars(inputs=x, **first),
            *raw.FakeQuantWithMinMaxVarsGradient(gradients=-x, inputs=x, **first),
            raw.FakeQuantWithMinMaxVarsPerChannel(inputs=x, **ranges),
            *raw.FakeQuantWithMinMaxVarsPerChannelGradient(gradients=-x, inputs=x, **ranges),
            raw.Bucketize(input=tf.round(x * 2), boundaries=[-2, -1, -1, 0.5, 3]),
            raw.Bucketize(input=tf.round(x * 9), boundaries=list(range(-20, 17))),
            raw.Bucketize(input=x, boundaries=[]),
        ]

    program = build(apply, spec(None, 3), spec(3), spec(3))
    program.check(normal(40, 3), np.float32([-1, 0.2, -3]), np.float32([0.7, 2, -1]))
    program.check(normal(40, 3), np.zeros(3, np.float32), np.zeros(3, np.float32))
