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


@pytest.mark.parametrize("antialias", [False, True])
def test_filtered_resizing(build, antialias):
    def resize(x, size, shift):
        filters = "box triangle gaussian keyscubic mitchellcubic lanczos1 lanczos3 lanczos5"
        scale = tf.cast(size, tf.float32) / tf.cast(tf.shape(x)[1:3], tf.float32)
        resized = [
            tf.raw_ops.ScaleAndTranslate(
                images=x,
                size=size,
                scale=scale,
                translation=shift,
                kernel_type=name,
                antialias=antialias,
            )
            for name in filters.split()
        ]
        area = tf.raw_ops.ResizeArea(images=x, size=size, align_corners=antialias)
        return resized, area, tf.gradients(resized[-2] ** 2, x)

    program = build(resize, spec(2, None, None, 3), spec(2, dtype=np.int32), spec(2))
    for size, shift in [((5, 23), (0, 0)), ((1, 4), (0, 0)), ((20, 9), (2.3, -1.6))]:
        program.check(normal(2, 17, 10, 3), np.int32(size), np.float32(shift), tolerance=1e-4)


def test_aligning_the_corners_of_one_pixel(build):
    def resize(x, size):
        ops = [getattr(tf.raw_ops, f"Resize{name}") for name in ("Area", "Bicubic", "Bilinear")]
        resized = [op(images=x, size=size, align_corners=True) for op in ops]
        return resized, [tf.gradients(y**2, x) for y in resized[1:]]

    program = build(resize, spec(2, None, None, 3), spec(2, dtype=np.int32))
    for sides in [(1, 1), (1, 5), (6, 1)]:
        program.check(normal(2, *sides, 3), np.int32([4, 3]))


@pytest.mark.parametrize("mode", ["CONSTANT", "NEAREST", "REFLECT", "WRAP"])
def test_projective_transforms(build, mode):
    def warp(x, transforms):
        return [
            tf.raw_ops.ImageProjectiveTransformV3(
                images=x,
                transforms=transforms,
                output_shape=[21, 19],
                fill_value=0.5,
                interpolation=method,
                fill_mode=mode,
            )
            for method in ("NEAREST", "BILINEAR")
        ]

    program = build(warp, spec(2, None, None, 3), spec(None, 8))
    transforms = normal(2, 8) * np.float32([1, 1, 5, 1, 1, 5, 0.01, 0.01])
    program.check(normal(2, 6, 7, 3), transforms, tolerance=1e-4)
    program.check(normal(2, 1, 7, 3), transforms[:1], tolerance=1e-4)


def test_colours(build):
    def adjust(x, amount):
        return (
            tf.image.rgb_to_hsv(x),
            tf.image.hsv_to_rgb(x),
            tf.raw_ops.AdjustHue(images=x * 255 - 9, delta=amount - 1),
            tf.image.adjust_saturation(x, amount),
            tf.image.adjust_contrast(x, amount),
        )

    program = build(adjust, spec(None, 5, None, 3), spec())
    pixels = np.random.default_rng(0).integers(0, 5, (2, 5, 30, 3)).astype(np.float32) / 4
    for amount in [0.3, 1.7]:
        program.check(pixels, np.float32(amount))


@pytest.mark.parametrize("include_batch", [False, True])
def test_pooling_with_positions(build, include_batch):
    def pool(x):
        y, at = tf.nn.max_pool_with_argmax(x, 3, 2, "SAME", include_batch_in_index=include_batch)
        pooled = tf.nn.max_pool2d(x, 2, 2, "VALID")
        (dx,) = tf.gradients(pooled**2, x)
        dilated = tf.nn.dilation2d(x, normal(3, 2, 4), [1, 2, 1, 1], "SAME", "NHWC", [1, 1, 2, 1])
        return y, at, tf.gradients(y * y, x), tf.gradients(dx * x, x), dilated

    build(pool, spec(2, None, None, 4)).check(normal(2, 7, 6, 4))


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_dilation_gradients(build, padding):
    def gradients(x, kernel):
        y = tf.nn.dilation2d(x, kernel, [1, 2, 1, 1], padding, "NHWC", [1, 1, 2, 1])
        return tf.gradients(y, [x, kernel], tf.cumsum(tf.ones_like(y), 2))

    program = build(gradients, spec(None, None, None, 3), spec(3, 2, 3))
    x, kernel = normal(2, 7, 6, 3), normal(3, 2, 3)
    program.check(x, kernel)
    program.check(x.round(), kernel.round())
    program.check(x - np.inf, kernel)
