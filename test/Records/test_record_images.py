"""PNG and JPEG decode to TensorFlow's pixels."""

import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf
from record_files import assert_same, example, read_to_fault, write

from graft import records


def draw(height, width, channels, dtype=np.uint8):
    random = np.random.default_rng([height, width, channels])
    return random.integers(np.iinfo(dtype).max + 1, size=(height, width, channels), dtype=dtype)


def png(*shape, **options):
    return tf.io.encode_png(draw(*shape, **options)).numpy()


def jpeg(*shape, **options):
    return tf.io.encode_jpeg(draw(*shape), **options).numpy()


def decode_jpeg(encoded, channels):
    """It takes a PNG too."""
    return tf.io.decode_jpeg(encoded, channels, dct_method="INTEGER_ACCURATE")


def build_png(width, height, depth, colour, rows, interlaced=False, **chunks):
    """For the forms that TensorFlow does not write."""
    header = struct.pack(">2I5B", width, height, depth, colour, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I4s", len(data), name.encode())
        + data
        + struct.pack(">I", zlib.crc32(name.encode() + data))
        for name, data in {"IHDR": header, **chunks, "IDAT": pixels, "IEND": b""}.items()
    )


PALETTE = bytes(range(10, 250, 20))
PNGS = {
    **{f"{channels} channels": png(5, 7, channels) for channels in (1, 2, 3, 4)},
    "16 bits": png(5, 7, 3, dtype=np.uint16),
    "2 bits": build_png(4, 2, 2, 0, [b"\x1b", b"\xe4"]),
    "palette": build_png(4, 2, 2, 3, [b"\x1b", b"\xe4"], PLTE=PALETTE),
    "clear palette": build_png(4, 2, 2, 3, [b"\x1b", b"\xe4"], PLTE=PALETTE, tRNS=b"\0\x80"),
    "interlaced": build_png(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], interlaced=True),
}
JPEGS = {
    "gray": jpeg(19, 33, 1),
    "subsampled": jpeg(19, 33, 3),
    "whole": jpeg(19, 33, 3, chroma_downsampling=False),
    "progressive": jpeg(19, 33, 3, progressive=True),
    "stray bytes in the header": jpeg(9, 9, 3).replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "stray bytes at the end": jpeg(9, 9, 3)[:-2] + bytes(20) + b"\xff\xd9",
    "unknown revision": jpeg(9, 9, 3).replace(b"JFIF\0\1", b"JFIF\0\3"),
}


@pytest.mark.parametrize("channels", [None, 1, 3, 4])
@pytest.mark.parametrize("encoded", PNGS.values(), ids=PNGS)
def test_a_png_has_tensorflow_s_pixels(encoded, channels):
    assert_same(records.decode_image(encoded, channels), tf.io.decode_png(encoded, channels or 0))


@pytest.mark.parametrize("channels", [None, 1, 3])
@pytest.mark.parametrize("encoded", JPEGS.values(), ids=JPEGS)
def test_a_jpeg_has_tensorflow_s_pixels(encoded, channels):
    assert_same(records.decode_image(encoded, channels), decode_jpeg(encoded, channels or 0))


def test_a_batch_may_mix_formats_and_pad_its_images():
    images = [png(5, 7, 4), jpeg(9, 4, 3), png(1, 1, 1)]
    write("data", [example(image=image) for image in images])
    [batch] = records.read_batches("data", {"image": records.Image(pad=True)}, 8)
    padded = [tf.image.pad_to_bounding_box(decode_jpeg(i, 3), 0, 0, 9, 7) for i in images]
    assert_same(batch["image"], tf.stack(padded))
    assert batch.lengths["image"].tolist() == [[5, 7], [9, 4], [1, 1]]


@pytest.mark.parametrize(
    "feature", [records.Image(), records.Image((5, 7, 3)), records.Image((5, None, 1), pad=True)]
)
def test_an_image_of_another_size_is_named(feature):
    with pytest.raises(records.RecordError, match="record 1: feature 'x': the image is 6 by 7"):
        records.parse([example(x=png(5, 7, 3)), example(x=png(6, 7, 3))], {"x": feature})


@pytest.mark.parametrize(
    "encoded", [png(5, 7, 3), jpeg(9, 9, 3), JPEGS["unknown revision"]], ids=["png", "jpeg", "odd"]
)
def test_every_cut_of_an_image_is_damage(encoded):
    cuts = [encoded[:length] for length in range(len(encoded))]
    write("data", [example(x=image) for image in [encoded, *cuts, encoded]])
    features = {"x": records.Image()}
    [batch], error = read_to_fault(records.read_batches("data", features, 1000))
    assert (batch.size, error.record, error.feature) == (1, 1, "x")
    reader = records.read_batches("data", features, 1000, skip_damaged=True)
    assert sum(batch.size for batch in reader) == 2 and reader.skipped == len(cuts)


def test_an_image_past_the_limit_is_refused_by_its_header():
    huge = example(x=build_png(900_000, 900_000, 8, 0, [b""]))
    with pytest.raises(records.RecordError, match="900000 by 900000 pixels, is past the limit"):
        records.parse([huge], {"x": records.Image()})
