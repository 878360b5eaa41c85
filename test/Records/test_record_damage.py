"""Damage gives the records before it, and then an error that says where it is."""

import bisect
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
from record_files import (
    HEADER_BYTES,
    example,
    find_offsets,
    flip,
    make_header,
    read,
    read_to_fault,
    write,
)

from graft import records

PAYLOADS = [b"first", b"", b"the third, which is longer", b"last"]
OFFSETS = find_offsets(PAYLOADS)


def read_contents(contents, **options):
    Path("data").write_bytes(contents)
    found, error = read_to_fault(records.read("data", threads=1, **options))
    return [record.data for record in found], error


def assert_stops_at(number, contents):
    found, error = read_contents(contents)
    assert found == PAYLOADS[:number]
    assert (error.file, error.record, error.offset) == ("data", number, OFFSETS[number])
    assert str(error).startswith(f"'data', record {number} at offset {OFFSETS[number]}: ")
    return str(error)


def find_record(position):
    return bisect.bisect_right(OFFSETS, position) - 1


def test_every_cut_within_a_record_is_reported():
    contents = write("whole", PAYLOADS).read_bytes()
    for length in set(range(len(contents))) - set(OFFSETS):
        assert "truncated" in assert_stops_at(find_record(length), contents[:length])


def test_every_flipped_bit_is_reported():
    contents = write("whole", PAYLOADS).read_bytes()
    for position, bit in np.ndindex(len(contents), 8):
        damaged = bytearray(contents)
        damaged[position] ^= 1 << bit
        assert "checksum" in assert_stops_at(find_record(position), damaged)


@pytest.mark.parametrize("tail", [b"\0", bytes(64), b"garbage, and more garbage"])
def test_bytes_after_the_last_record_are_reported(tail, compression):
    assert_stops_at(len(PAYLOADS), write("whole", PAYLOADS, compression).read_bytes() + tail)


@pytest.mark.parametrize("kind", ["GZIP", "ZLIB"])
def test_every_cut_of_a_compressed_file_is_reported(kind):
    contents = write("whole", PAYLOADS, kind).read_bytes()
    for length in range(1, len(contents)):
        inflated = zlib.decompressobj(wbits=47).decompress(contents[:length])
        assert "truncated" in assert_stops_at(find_record(len(inflated)), contents[:length])


@pytest.mark.parametrize("kind", ["GZIP", "ZLIB"])
def test_a_compressed_file_fails_wherever_zlib_does(kind):
    contents = write("whole", PAYLOADS, kind).read_bytes()
    for position, bit in np.ndindex(len(contents), 8):
        damaged = bytearray(contents)
        damaged[position] ^= 1 << bit
        found, error = read_contents(damaged)
        assert found == PAYLOADS[: len(found)]
        if error:
            assert (error.record, error.offset) == (len(found), OFFSETS[len(found)])
        else:
            # The time in a header, and the padding of the last byte, mean nothing.
            assert zlib.decompress(damaged, wbits=47) and found == PAYLOADS


def test_another_kind_of_file_is_called_that():
    assert "is this a TFRecord file?" in assert_stops_at(0, b"name,age\nAda,36\n")


@pytest.mark.parametrize("length", [2**28 + 1, 2**40, 2**63, 2**64 - 1])
def test_a_length_past_the_limit_is_refused(length):
    contents = write("whole", PAYLOADS).read_bytes() + make_header(length) + b"abc"
    assert f"{length} bytes, is past the limit of {2**28}" in assert_stops_at(4, contents)
    assert read_contents(contents, skip_damaged=True) == (PAYLOADS, None)


def test_a_length_within_the_limit_is_not_allocated_on_trust():
    _, error = read_contents(make_header(2**62) + bytes(1 << 20), max_record_bytes=2**62)
    assert "the file is truncated" in str(error)


def test_the_limit_can_be_chosen():
    contents, longest = write("whole", PAYLOADS).read_bytes(), len(PAYLOADS[2])
    assert read_contents(contents, max_record_bytes=longest) == (PAYLOADS, None)
    found, error = read_contents(contents, max_record_bytes=longest - 1)
    assert found == PAYLOADS[:2] and "raise max_record_bytes" in str(error)


def test_skipping_loses_only_the_damaged_record():
    for position in range(OFFSETS[-1]):
        flip(write("data", PAYLOADS), position, 0x10)
        reader, lost = records.read("data", skip_damaged=True), find_record(position)
        assert [(record.key.record, record.key.offset, record.data) for record in reader] == [
            (number, OFFSETS[number], PAYLOADS[number]) for number in range(4) if number != lost
        ]
        assert reader.skipped == 1
        assert [(error.record, error.offset) for error in reader.errors] == [(lost, OFFSETS[lost])]


@pytest.mark.parametrize("replacement", [b"", bytes(300_000)], ids=["lost", "added"])
def test_skipping_finds_the_records_after_bytes_were_lost_or_added(replacement):
    contents = bytearray(write("whole", PAYLOADS).read_bytes())
    start = OFFSETS[2] + HEADER_BYTES
    contents[start : start + 9] = replacement
    assert read_contents(contents, skip_damaged=True) == ([*PAYLOADS[:2], PAYLOADS[3]], None)


def test_skipping_does_not_take_a_payload_for_records():
    inner = write("inner", [b"inner"] * 20_000).read_bytes()
    write("data", [b"a", inner, b"b"])
    assert read("data", skip_damaged=True, max_record_bytes=100) == [b"a", b"b"]
    flip("data", 40)
    assert read("data", skip_damaged=True) == [b"a", b"b"]


def test_skipping_counts_all_and_goes_on_to_the_next_file():
    payloads = [b"%03d" % number for number in range(300)]
    write("a", payloads)
    for offset in find_offsets(payloads)[:-1:2]:
        flip("a", offset + HEADER_BYTES)
    Path("b").write_bytes(write("b", [b"b"], "GZIP").read_bytes()[:-3])
    reader = records.read(["a", "b", write("c", [b"c"])], skip_damaged=True)
    assert [record.data for record in reader] == [*payloads[1::2], b"b", b"c"]
    assert (reader.skipped, len(reader.errors)) == (151, 100)


IDS = {"id": records.Fixed("int64")}


def list_ids(batches):
    return [int(each) for batch in batches for each in batch["id"]]


@pytest.mark.parametrize("shuffle", [0, 50])
@pytest.mark.parametrize("threads", [1, 4])
def test_batches_hold_every_record_before_the_damage(threads, shuffle):
    payloads = [example(id=number) for number in range(1000)]
    flip(write("data", payloads), find_offsets(payloads)[777] + HEADER_BYTES)
    reader = records.read_batches("data", IDS, 16, threads=threads, shuffle=shuffle, epochs=2)
    batches, error = read_to_fault(reader)
    assert sorted(list_ids(batches)) == list(range(777)) and error.record == 777
    assert list(reader) == []


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (example(other=1), "feature 'id': it is missing, and has no default"),
        (example(id=1.0), "feature 'id': it holds float values, but must hold int64 values"),
        (example(id=[1, 2]), "feature 'id': it has 2 values, but the shape [] needs 1"),
        (b"\x0a\x05ab", "it is not a well-formed Example"),
    ],
)
def test_a_record_that_cannot_be_parsed_is_named(bad, reason):
    payloads = [example(id=number) for number in range(20)]
    payloads[13] = payloads[15] = bad
    write("data", payloads)
    batches, error = read_to_fault(records.read_batches("data", IDS, 8))
    assert list_ids(batches) == list(range(13))
    assert str(error) == f"'data', record 13 at offset {find_offsets(payloads)[13]}: {reason}"
    assert error.feature == ("id" if "feature" in reason else None)
    assert vars(pickle.loads(pickle.dumps(error))) == vars(error)


def test_the_first_bad_record_is_named_whichever_feature_it_lacks():
    write("data", [example(a=1, b=1), example(a=1), example(b=1)])
    features = {"a": records.Fixed("int64"), "b": records.Fixed("int64")}
    [batch], error = read_to_fault(records.read_batches("data", features, 8))
    assert (batch.size, error.record, error.feature) == (1, 1, "b")


@pytest.mark.parametrize("drop_remainder", [False, True])
def test_skipping_passes_malformed_examples_but_not_missing_features(drop_remainder):
    good = [example(id=number) for number in range(8)]
    write("data", [*good[:3], b"\xff", *good[3:], example(other=1)])
    reader = records.read_batches("data", IDS, 4, skip_damaged=True, drop_remainder=drop_remainder)
    batches, error = read_to_fault(reader)
    assert list_ids(batches) == list(range(8))
    assert (reader.skipped, reader.errors[0].record, error.record) == (1, 3, 9)
