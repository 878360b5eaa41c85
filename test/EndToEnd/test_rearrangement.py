import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec

raw = tf.raw_ops


def test_einsum(build):
    def apply(a, b):
        pairs = [
            "bij,bkj->kbi",
            "...ij,...ij->...",
            "iij,klm->mi",
            "...k,ijk->j...",
            "abc,abc->cab",
        ]
        singles = ["iij->ji", "i...->...", "ijk->kjk"]
        return [raw.Einsum(inputs=[a, b], equation=pair) for pair in pairs] + [
            raw.Einsum(inputs=[a], equation=single) for single in singles
        ]

    program = build(apply, spec(None, None, None), spec(None, None, None))
    for shape in [(3, 3, 5), (1, 1, 1), (2, 2, 0)]:
        program.check(normal(*shape), normal(*shape, seed=1))
    program.check_fails(normal(3, 3, 5), normal(1, 3, 5), match="Einsum.*'b'")


def test_gather_nd(build):
    program = build(
        lambda x, at: [tf.gather_nd(x, at[:, :depth]) for depth in (2, 1, 0)],
        spec(None, None, 3),
        spec(None, 2, dtype=np.int32),
    )
    for count in (9, 0):
        program.check(normal(4, 5, 3), integers(0, 4, count, 2))
    program.check_fails(normal(4, 5, 3), np.int32([[0, 5]]), match="GatherNd.*index 5")


def test_mirrors_rolls_and_reversals(build):
    def apply(x, n, lengths):
        return [
            tf.pad(x, [[1, 0], [n, 2]], "REFLECT"),
            tf.pad(x, [[0, 2], [0, n]], "SYMMETRIC"),
            tf.roll(x, [n, -9, 1], [1, 0, -1]),
            tf.reverse_sequence(x, lengths, seq_axis=0, batch_axis=1),
            raw.LinSpace(start=x[0, 0], stop=x[1, 1], num=n + 1),
        ]

    program = build(apply, spec(None, None), spec(dtype=np.int32), spec(None, dtype=np.int32))
    x, lengths = normal(4, 19), integers(0, 5, 19)
    for n in (0, 18):
        program.check(x, np.int32(n), lengths)
    program.check_fails(x, np.int32(19), lengths, match="MirrorPad")
    program.check_fails(x, np.int32(1), lengths + 1, match="ReverseSequence.*length 5")


def test_blocks_and_patches(build):
    def apply(x):
        return [
            tf.nn.space_to_depth(x, 2),
            tf.nn.depth_to_space(x, 2),
            tf.space_to_batch(x, [2, 3], [[1, 1], [0, 3]]),
            tf.batch_to_space(x, [2], [[1, 2]]),
            raw.BatchToSpace(input=x, crops=[[0, 1], [1, 0]], block_size=2),
            tf.image.extract_patches(x, [1, 3, 2, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME"),
            tf.extract_volume_patches(x[None], [1, 2, 2, 3, 1], [1, 1, 2, 2, 1], "SAME"),
        ]

    program = build(apply, spec(None, None, None, 8))
    program.check(normal(4, 4, 6, 8))
    program.check_fails(normal(4, 5, 6, 8), match="SpaceToDepth.*height 5")


@pytest.mark.parametrize(
    ("k", "align"), [(1, "LEFT_LEFT"), ((-2, 1), "RIGHT_LEFT"), ((-2, -1), "LEFT_RIGHT")]
)
def test_bands(build, k, align):
    def apply(x):
        packed = tf.linalg.diag_part(x, k=k, padding_value=9, align=align)
        # TensorFlow's shape inference gets set_diag wrong for dynamic sizes.
        shapeless = tf.compat.v1.placeholder_with_default(-packed, None)
        return [
            packed,
            tf.linalg.diag(packed, k=k, padding_value=7, align=align),
            tf.linalg.set_diag(x, shapeless, k=k, align=align),
        ]

    program = build(apply, spec(2, None, None))
    for shape in [(2, 3, 7), (2, 6, 2), (2, 4, 4)]:
        program.check(normal(*shape))
    program.check_fails(normal(2, 1, 1), match="diag_part.*no diagonal")


def test_main_diagonals(build):
    def apply(x):
        diagonal = raw.MatrixDiagPart(input=x)
        return [
            raw.MatrixDiag(diagonal=diagonal),
            raw.MatrixSetDiag(input=x, diagonal=-diagonal),
            raw.Diag(diagonal=x),
            raw.DiagPart(input=x[..., None, None] - x),
            tf.linalg.band_part(x, -1, 0),
        ]

    program = build(apply, spec(None, None))
    for shape in [(3, 5), (1, 1), (0, 2)]:
        program.check(normal(*shape))
