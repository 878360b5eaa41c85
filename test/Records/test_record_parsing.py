"""Examples become the tensors that TensorFlow makes of them."""

import contextlib

import numpy as np
import pytest
import tensorflow as tf
from record_files import assert_same, example, field, read_to_fault, sequence_example, write

import graft
from graft import records

KINDS = {"int64": tf.int64, "float32": tf.float32, "bytes": tf.string}
FILLS = {"int64": -7, "float32": 1.5, "bytes": b"fill"}


@pytest.fixture(params=KINDS)
def dtype(request):
    return request.param


def draw(random, dtype, count):
    if dtype == "bytes":
        return np.array([random.bytes(random.integers(200)) for _ in range(count)], object)
    if dtype == "float32":
        return random.choice(np.float32([0, 1.5, -1e30, 1e-40, np.inf, np.nan]), count)
    # Varints of every length, or runs of short ones.
    shifts = random.integers(64, size=count) if random.random() < 0.7 else 57
    return random.integers(-(2**63) if random.random() < 0.5 else 0, 2**63 - 1, count) >> shifts


def draw_example(random, dtype):
    lengths = {"one": 1, "grid": 6, "any": random.integers(40), "pairs": 2 * random.integers(5)}
    features = {key: draw(random, dtype, count) for key, count in lengths.items()}
    for key in ("grid", "any", "pairs"):
        if random.random() < 0.2:
            features[key] = None
        if random.random() < 0.2:
            del features[key]
    return example(**features, unused=[1.0])


@pytest.mark.parametrize("count", [0, 1, 200])
def test_examples_parse_as_in_tensorflow(dtype, count):
    random, kind, fill = np.random.default_rng(count), KINDS[dtype], FILLS[dtype]
    payloads = [draw_example(random, dtype) for _ in range(count)]
    default = draw(random, dtype, 6).reshape(2, 3)
    cases = [
        ("one", records.Fixed(dtype), tf.io.FixedLenFeature([], kind)),
        (
            "grid",
            records.Fixed(dtype, (2, 3), default),
            tf.io.FixedLenFeature([2, 3], kind, default),
        ),
        ("grid", records.Fixed(dtype, (6,), fill), tf.io.FixedLenFeature([6], kind, [fill] * 6)),
        ("any", records.Sparse(dtype), tf.io.VarLenFeature(kind)),
        ("any", records.Ragged(dtype), tf.io.RaggedFeature(kind, row_splits_dtype=tf.int64)),
        (
            "any",
            records.Padded(dtype, allow_missing=True),
            tf.io.FixedLenSequenceFeature([], kind, True),
        ),
        (
            "pairs",
            records.Padded(dtype, (2,), padding=fill, allow_missing=True),
            tf.io.FixedLenSequenceFeature([2], kind, True, fill),
        ),
    ]
    for key, ours, theirs in cases:
        expected = tf.io.parse_example(tf.constant(payloads, tf.string), {key: theirs})[key]
        assert_same(records.parse(payloads, {key: ours})[key], expected)


def test_sequence_examples_parse_as_in_tensorflow(dtype):
    random, kind = np.random.default_rng(0), KINDS[dtype]
    payloads = [sequence_example({"id": 0})]
    for number in range(1, 50):
        dense = [draw(random, dtype, 2) for _ in range(random.integers(6))]
        uneven = [draw(random, dtype, random.integers(4)) for _ in range(random.integers(6))]
        payloads.append(sequence_example({"id": number}, dense=dense, uneven=[*uneven, None]))
    context, lists, lengths = tf.io.parse_sequence_example(
        payloads,
        {"id": tf.io.FixedLenFeature([], tf.int64)},
        {
            "dense": tf.io.FixedLenSequenceFeature([2], kind, True),
            "uneven": tf.io.VarLenFeature(kind),
        },
    )
    features = {
        "id": records.Fixed("int64"),
        "dense": records.Sequence(dtype, (2,), allow_missing=True),
        "uneven": records.SparseSequence(dtype),
    }
    [batch] = records.read_batches(write("data", payloads), features, 64)
    for key, expected in (context | lists).items():
        assert_same(batch[key], expected)
    assert_same(batch.lengths["dense"], lengths["dense"])
    assert_same(batch["uneven"].to_dense(), tf.sparse.to_dense(lists["uneven"]))


def test_keys_that_differ_in_one_byte_are_told_apart():
    keys = ["k" * at + "j" + "k" * (size - at - 1) for size in range(20) for at in range(size)]
    payload = example(**{key: number for number, key in enumerate(keys)})
    batch = records.parse([payload], dict.fromkeys(keys[::2], records.Fixed("int64")))
    assert [values[0] for values in batch.values()] == list(range(0, len(keys), 2))


def entry(*parts):
    return field(1, field(1, *parts))


KEY, ONE_TWO = field(1, b"x"), field(2, field(3, field(1, b"\x01\x02")))
WIRE_FORMS = {
    "unpacked": entry(KEY, field(2, field(3, b"\x08\x01\x08\x02"))),
    "the last key wins": example(x=[8, 9]) + entry(KEY, ONE_TWO),
    "the last has no kind": example(x=[8, 9]) + example(x=None),
    "the value comes first": entry(ONE_TWO, KEY),
    "unknown fields": b"\x18\x05" + entry(KEY, ONE_TWO) + field(9, b"abc") + b"\x25abcd",
    "no bytes": b"",
    "a sequence example": sequence_example({"x": [1, 2]}, x=[[3]]),
}


@pytest.mark.parametrize("payload", WIRE_FORMS.values(), ids=WIRE_FORMS)
def test_other_writers_forms_parse_as_in_tensorflow(payload):
    batch = records.parse(
        [payload], {"dense": records.Fixed("int64", (2,), 0, key="x"), "x": records.Sparse("int64")}
    )
    dense = tf.io.FixedLenFeature([2], tf.int64, [0, 0])
    assert_same(batch["dense"], tf.io.parse_example([payload], {"x": dense})["x"])
    assert_same(
        batch["x"], tf.io.parse_example([payload], {"x": tf.io.VarLenFeature(tf.int64)})["x"]
    )


def test_a_split_list_is_joined_as_protobuf_has_it():
    payload = entry(KEY, field(2, field(3, field(1, b"\x01\x02"), b"\x08\x03", field(1, b"\x04"))))
    assert tf.train.Example.FromString(payload).features.feature["x"].int64_list.value == [
        1,
        2,
        3,
        4,
    ]
    assert records.parse([payload], {"x": records.Padded("int64")})["x"].tolist() == [[1, 2, 3, 4]]


def test_a_changed_example_is_refused_or_read_as_protobuf_reads_it():
    payload = example(i=[1, 300, -1], f=[1.5, 2.5], b=[b"ab", b""])
    features = {
        key: records.Padded(dtype, allow_missing=True)
        for key, dtype in zip("ifb", KINDS, strict=True)
    }
    compared = 0
    for position, bit in np.ndindex(len(payload), 8):
        changed = bytearray(payload)
        changed[position] ^= 1 << bit
        with contextlib.suppress(records.RecordError):
            batch = records.parse([changed], features)
            try:
                found = tf.train.Example.FromString(bytes(changed)).features.feature
            except Exception:
                # Graft does not look into the features that were not asked for.
                continue
            for key, kind in zip("ifb", ["int64", "float", "bytes"], strict=True):
                if key in found:
                    expected = list(getattr(found[key], f"{kind}_list").value)
                    np.testing.assert_equal(batch[key][0].tolist(), expected)
            compared += 1
    assert compared > 100


@pytest.mark.parametrize("name", ["int8", "int16", "int32", "uint8", "uint16", "uint32", "bool"])
@pytest.mark.parametrize("layout", [records.Padded, records.Sparse])
def test_a_narrower_integer_type_is_checked(name, layout):
    least, most = (0, 1) if name == "bool" else (np.iinfo(name).min, np.iinfo(name).max)
    features = {"x": layout(name)}
    values = records.parse([example(x=[least, most])], features)["x"]
    values = values.to_dense() if layout is records.Sparse else values
    assert values.dtype == name and values.tolist() == [[least, most]]
    for value in (least - 1, most + 1):
        message = f"record 1: feature 'x': its value {value} does not fit in {name}"
        with pytest.raises(records.RecordError, match=message):
            records.parse([example(x=0), example(x=[value] + [0] * 20)], features)


def test_rows_may_have_a_set_length():
    payloads = [example(x=[1, 2, 3, 4]), example(x=[5]), example()]
    feature = records.Padded("int32", length=3, truncate=True, allow_missing=True)
    batch = records.parse(payloads, {"x": feature})
    assert batch["x"].tolist() == [[1, 2, 3], [5, 0, 0], [0, 0, 0]]
    assert batch.lengths["x"].tolist() == [3, 1, 0]


@pytest.mark.parametrize(
    ("feature", "payload", "message"),
    [
        (records.Fixed("int64"), example(x=None), "it is missing"),
        (records.Fixed("int64", (), 1), example(x=np.zeros(0, int)), "it has 0 values"),
        (records.Fixed("int64", (), 1), example(x=np.zeros(0)), "it holds float values"),
        (records.Fixed("float32", (2,)), example(x=[1.0] * 3), r"it has 3 values.*\[2\] needs 2"),
        (records.Sparse("float32"), example(x=b"a"), "it holds bytes values"),
        (records.Ragged("bytes"), example(x=1), "it holds int64 values"),
        (records.Padded("int64", (2,)), example(x=[1] * 3), ".* needs a multiple of 2"),
        (
            records.Padded("int64", length=2),
            example(x=[1] * 3),
            "its length is 3, but a row holds 2",
        ),
        (records.Packed("int64", 2), example(x=[1] * 3), "its length is 3, but a row holds 2"),
        (records.Padded("int64"), example(y=1), "it is missing"),
        (records.Packed("int64", 2), example(y=1), "it is missing"),
        (records.Packed("int64", 2), example(x=1.0), "it holds float values"),
        (records.Sequence("int64"), sequence_example({"x": 1}), "the feature list is missing"),
        (records.Sequence("int64"), sequence_example({}, x=[1, None]), "step 1 has 0 values"),
        (records.SparseSequence("int64"), sequence_example({}, x=[1, 1.0]), "it holds float"),
    ],
)
def test_a_missing_or_mistyped_feature_is_named(feature, payload, message):
    with pytest.raises(records.RecordError, match=f"record 0: feature 'x': {message}"):
        records.parse([payload], {"x": feature})


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        (records.Fixed("complex64"), "its dtype is 'complex64'"),
        (records.Fixed("int64", (None,)), "needs known sizes"),
        (records.Fixed("int64", (2**40, 2**40)), "too large for any memory"),
        (records.Fixed("int64", (3,), [1, 2]), "its default has 2 values, but must have 1 or 3"),
        (records.Fixed("int8", (), 300), "its default is wrong: its value 300"),
        (records.Fixed("int64", (), 0.5), "its default is wrong: it holds float"),
        (records.Packed("int64", 0), "its length must be at least 1"),
        (records.Image((None, None, 5)), "1 to 4 channels"),
        (tf.io.VarLenFeature(tf.int64), "must be described by records.Fixed"),
    ],
)
def test_a_senseless_description_is_refused(feature, message):
    with pytest.raises(graft.Error, match=f"feature 'x'.*{message}"):
        records.parse([], {"x": feature})


def test_packing_puts_a_record_in_the_first_row_with_room():
    payloads = [example(x=values) for values in ([1, 2, 3], [4, 5, 6], [7], [8, 9], [10] * 9)]
    feature = records.Packed("int32", 5, padding=-1, truncate=True)
    packed = records.parse(payloads, {"x": feature})["x"]
    assert packed.values.tolist() == [[1, 2, 3, 7, -1], [4, 5, 6, 8, 9], [10] * 5]
    assert packed.segment_ids.tolist() == [[1, 1, 1, 2, 0], [1, 1, 1, 2, 2], [1] * 5]
    assert packed.positions.tolist() == [[0, 1, 2, 0, 0], [0, 1, 2, 0, 1], [0, 1, 2, 3, 4]]
    assert packed.rows.tolist() == [0, 1, 0, 1, 2]


def test_packed_batches_are_full_and_lose_nothing():
    random = np.random.default_rng(0)
    data = [{key: np.arange(random.integers(20)) + n for key in "ab"} for n in range(1000)]
    write("data", [example(id=number, **each) for number, each in enumerate(data)])
    features = {
        "id": records.Fixed("int64"),
        "a": records.Packed("int32", 64),
        "b": records.Packed("int64", 80),
    }
    batches = list(records.read_batches("data", features, 8, shuffle=100, seed=0, threads=3))
    assert {batch["a"].values.shape for batch in batches[:-1]} == {(8, 64)}
    assert np.mean([batch["a"].segment_ids > 0 for batch in batches[:-1]]) > 0.9
    assert sorted(np.concatenate([batch["id"] for batch in batches])) == list(range(1000))
    for batch in batches:
        for key, (values, segments, _, rows) in ((key, batch[key]) for key in "ab"):
            for index, (number, row) in enumerate(zip(batch["id"], rows, strict=True)):
                own = segments[row] == np.sum(rows[: index + 1] == row)
                assert values[row][own].tolist() == data[number][key].tolist()


def test_packing_gives_the_records_before_one_that_is_too_long():
    write("data", [example(x=[1]), example(x=[2]), example(x=[3] * 5), example(x=[4])])
    [batch], error = read_to_fault(
        records.read_batches("data", {"x": records.Packed("int64", 4)}, 2)
    )
    assert batch["x"].values.tolist() == [[1, 2, 0, 0]] and error.record == 2


def test_a_list_of_examples_splits_into_its_items():
    items, context = [example(x=1), b"", example(x=2)], example(query=b"q")
    payload = b"".join(field(1, item) for item in items) + field(2, context)
    assert records.split_example_list(payload) == (items, context)
