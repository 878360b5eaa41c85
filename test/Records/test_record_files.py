"""Reading and writing sound files, with TensorFlow on the other side."""

import gzip
import os
import resource
import select
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from record_files import (
    ROOT,
    example,
    find_offsets,
    read,
    read_with_tensorflow,
    sequence_example,
    write,
)

import graft
from graft import records

RANDOM = np.random.default_rng(0)
# Small ones cross the edges of blocks, and large ones fill several.
PAYLOADS = [RANDOM.bytes(size) for size in [0, 1, 700_000, *range(900), 1 << 18, 0]]


def test_graft_reads_what_tensorflow_writes(compression):
    write("data", PAYLOADS, compression)
    found = list(records.read("data"))
    assert [record.data for record in found] == PAYLOADS
    offsets = find_offsets(PAYLOADS)[:-1]
    assert [record.key for record in found] == [("data", at, n) for n, at in enumerate(offsets)]


def test_tensorflow_reads_what_graft_writes(compression):
    with records.Writer("data", compression or "none") as writer:
        for payload in PAYLOADS:
            writer.write(payload)
    assert read_with_tensorflow("data", compression) == PAYLOADS


@pytest.mark.parametrize(("name", "kind"), [("a.gz", "GZIP"), ("a.zlib", "ZLIB"), ("a.gz.x", "")])
def test_the_name_chooses_the_compression(name, kind):
    with records.Writer(name) as writer:
        writer.write(b"abc")
    assert read_with_tensorflow(name, kind) == [b"abc"]


def test_a_file_may_have_no_records(compression):
    assert read(write("theirs", [], compression)) == []
    records.Writer("ours", compression or "none").close()
    assert read_with_tensorflow("ours", compression) == []


@pytest.mark.parametrize("length", [0x8B1F, 0x088B1F, 0x9C78, 0x0178])
def test_a_plain_length_may_look_like_compression(length):
    assert read(write("data", [bytes(length)])) == [bytes(length)]


def test_files_may_be_joined(compression):
    parts = [[b"a", b"b"], [], PAYLOADS, [b"c"]]
    joined = b"".join(write("part", part, compression).read_bytes() for part in parts)
    Path("data").write_bytes(joined)
    assert read("data") == [b"a", b"b", *PAYLOADS, b"c"]


def test_gzip_may_name_its_file():
    with gzip.open("named.gz", "wb") as file:
        file.write(write("plain", [b"abc"]).read_bytes())
    assert b"named" in Path("named.gz").read_bytes()
    assert read("named.gz") == [b"abc"]


def test_a_pipe_may_give_a_byte_at_a_time(compression):
    contents = write("data", PAYLOADS[3:30], compression).read_bytes()
    os.mkfifo("pipe")

    def trickle():
        with open("pipe", "wb", buffering=0) as pipe:
            for position in range(len(contents)):
                pipe.write(contents[position : position + 1])

    threading.Thread(target=trickle, daemon=True).start()
    assert read("pipe") == PAYLOADS[3:30]


def test_a_reader_that_waits_for_a_pipe_can_be_closed():
    os.mkfifo("pipe")
    with records.read("pipe") as reader:
        pass
    assert list(reader) == []


def test_examples_are_those_of_tensorflow():
    numbers = [0, -1, 127, 128, 2**63 - 1, -(2**63)]
    ours = records.encode_example(
        {
            "numbers": numbers,
            "flags": np.array([[True], [False]]),
            "floats": np.float64([0.1, -np.inf]),
            "objects": np.array([1.5, 2], object),
            "text": ["né", b"\0\xff\0"],
            "empty": np.zeros(0, np.float32),
            "kindless": None,
            "": 3,
        }
    )
    theirs = example(
        numbers=numbers,
        flags=[1, 0],
        floats=[0.1, -np.inf],
        objects=[1.5, 2.0],
        text=["né".encode(), b"\0\xff\0"],
        empty=np.zeros(0),
        kindless=None,
        **{"": 3},
    )
    assert tf.train.Example.FromString(ours) == tf.train.Example.FromString(theirs)
    assert records.encode_example(records.decode_example(theirs)) == ours


def test_sequence_examples_are_those_of_tensorflow():
    lists = {"steps": [[1.5, 2.5], None, [3.5]], "none": [], "words": [b"a", b"b"]}
    ours, theirs = records.encode_example({"id": 7}, lists), sequence_example({"id": 7}, **lists)
    assert tf.train.SequenceExample.FromString(ours) == tf.train.SequenceExample.FromString(theirs)
    assert records.encode_example(*records.decode_sequence_example(theirs)) == ours


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([2**63], "does not fit in int64"),
        ([-1, 2**63], "does not fit in int64"),
        (2**70, "does not fit in int64"),
        (1e300, "does not fit in float32"),
        (1j, "is complex128"),
        ([1, "a"], "only numbers, or only bytes"),
        ([[1], [1, 2]], "cannot be read as an array"),
    ],
)
def test_what_an_example_cannot_hold_is_refused(value, message):
    with pytest.raises(graft.Error, match=f"feature 'x'.*{message}"):
        records.encode_example({"x": value})


def test_a_file_appears_only_when_its_writer_closes():
    Path("data").write_bytes(b"old")
    with pytest.raises(KeyError), records.Writer("data") as writer:
        writer.write(bytes(1 << 20))
        raise KeyError
    assert os.listdir() == ["data"] and Path("data").read_bytes() == b"old"

    with records.Writer("data") as writer:
        writer.write({"x": 1})
        assert Path("data").read_bytes() == b"old"
    assert os.listdir() == ["data"] and read("data") == [example(x=1)]
    with pytest.raises(graft.Error, match="the writer is closed"):
        writer.write(b"")


def test_a_writer_that_is_never_closed_says_so():
    with pytest.warns(RuntimeWarning, match="'data' was not written"):
        records.Writer("data").write(b"abc")
    assert os.listdir() == []


def run_python(program, **options):
    command = [sys.executable, "-c", f"import os; from graft import records\n{program}"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build/python")}
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def test_a_killed_writer_leaves_no_file():
    program = "w = records.Writer('data'); w.write(bytes(1 << 20)); os.kill(os.getpid(), 9)"
    assert run_python(program).returncode == -signal.SIGKILL
    assert "data" not in os.listdir()


def test_a_failed_write_cannot_be_committed():
    done = run_python(
        f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (1000, 1000))\n"
        "w = records.Writer('data')\n"
        "try: w.write(bytes(1 << 20))\n"
        "finally: w.close()"
    )
    assert "cannot write 'data': File too large" in done.stderr
    assert "an earlier write failed" in done.stderr
    assert os.listdir() == []


def test_a_writer_needs_a_folder_and_a_known_compression():
    with pytest.raises(graft.Error, match="cannot write 'absent/data': No such file"):
        records.Writer("absent/data")
    with pytest.raises(graft.Error, match="compression must be"):
        records.Writer("data", "snappy")


def test_memory_does_not_grow_with_the_file():
    payload = example(x=np.arange(1000.0))
    write("small", [payload] * 1_000)
    write("large", [payload] * 25_000)
    done = run_python(
        "for name in ('small', 'large'):\n"
        "    x = {'x': records.Fixed('float32', (1000,))}\n"
        "    for batch in records.read_batches(name, x, 32, threads=2): pass\n"
        "    print(*(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"
    )
    small, large = map(int, done.stdout.split())
    assert (large - small) * 1024 < os.path.getsize("large") / 4
    os.remove("large")


@pytest.mark.parametrize(
    ("start", "most_records"),
    [
        (lambda: records.read("data", threads=1), 20),
        (lambda: records.read_batches("data", {"y": records.Ragged("int64")}, 40, threads=1), 140),
        (lambda: records.read_batches("data", {"y": records.Packed("int64", 1)}, 2, threads=1), 20),
    ],
    ids=["records", "batches", "refused"],
)
def test_few_large_records_are_read_ahead(start, most_records):
    """The pipe takes records until the reader stops, which it shows by taking none for a while."""
    record = write("one", [example(x=bytes(2**20), y=[1, 2])]).read_bytes()
    os.mkfifo("data")
    pipe, sent = os.open("data", os.O_RDWR | os.O_NONBLOCK), 0
    with start():
        while sent < most_records * len(record) and select.select([], [pipe], [], 0.2)[1]:
            sent += os.write(pipe, memoryview(record)[sent % len(record) :])
    os.close(pipe)
    assert sent < most_records * len(record)


def test_patterns_name_each_file_once():
    shards = [f"part-0000{index}-of-00003.gz" for index in range(3)]
    for name in [*reversed(shards), "odd[1]", "é\udcff"]:
        Path(name).touch()
    os.mkdir("part-folder")
    assert records.find_files("part-*") == records.find_files("part@3.gz") == shards
    assert records.find_files([shards[2], "./part-?0002*", Path("odd[1]")]) == [shards[2], "odd[1]"]
    assert records.find_files("é*") == ["é\udcff"]


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ("absent-*", r"no file matches 'absent-\*'"),
        (["a-*", "absent"], "no file matches 'absent'"),
        ("a@2", "'a@2' lacks the shard 'a-00001-of-00002'"),
        (".", "is a folder"),
        ([], "no files were named"),
    ],
)
def test_a_pattern_that_matches_nothing_is_an_error(patterns, message):
    Path("a-00000-of-00002").touch()
    with pytest.raises(graft.Error, match=message):
        records.read(patterns)
