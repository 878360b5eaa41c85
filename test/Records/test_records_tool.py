"""graft-records."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
from record_files import example, field, find_offsets, flip, run_tool, sequence_example, write

PAYLOADS = [example(x=[1, 2], name=b"a"), example(x=[3]), example(x=None, name=1.5)]
OFFSETS = find_offsets(PAYLOADS)


def run(*arguments, status=0):
    return run_tool("graft-records", *arguments, status=status)


def print_records(*arguments):
    return [json.loads(line) for line in run("print", *arguments).stdout.splitlines()]


def test_count_adds_up_the_files(compression):
    write("a", PAYLOADS, compression)
    write("b", [b"not an Example"])
    assert run("count", "[ab]").stdout == "4\n"
    assert run("count", "a", "b", "--limit=2").stdout == "2\n"


def test_count_gives_no_number_for_a_damaged_file_unless_it_may_skip():
    flip(write("a", PAYLOADS), OFFSETS[1])
    done = run("count", "a", status=1)
    assert done.stdout == "" and f"error: 'a', record 1 at offset {OFFSETS[1]}" in done.stderr
    done = run("count", "a", "--skip-damaged")
    assert done.stdout == "2\n" and "skipped 1 damaged" in done.stderr


def test_verify_lists_all_damage():
    assert run("verify", write("a", PAYLOADS)).stdout == "a: 3 sound, 0 damaged\n"
    flip(write("b", PAYLOADS), 14)
    Path("b").write_bytes(Path("b").read_bytes()[:-1])
    done = run("verify", "b", "a", status=1)
    assert done.stdout == "b: 1 sound, 2 damaged\na: 3 sound, 0 damaged\n"
    first, second, last = done.stderr.splitlines()
    assert first == "'b', record 0 at offset 0: its contents do not match their checksum"
    assert second.startswith(f"'b', record 2 at offset {OFFSETS[2]}: the file is truncated")
    assert "1 of 2 files failed" in last


def test_features_gives_kinds_and_lengths():
    write("a", [*PAYLOADS, sequence_example({"\x1b[2J": 1}, steps=[[1.0], [2.0, 3.0]])])
    assert run("features", "a").stdout == (
        "4 records\n"
        "features\n"
        "  \\u001b[2J: int64, length 1, in 1\n"
        "  name: bytes or float, length 1, in 2\n"
        "  x: int64 or no kind, length 0 to 2, in 3\n"
        "feature lists\n"
        "  steps: float, length 1 to 2, steps 2, in 1\n"
    )


def test_print_loses_nothing():
    text, floats = 'né "\\\n\0😀', [0.1, -0.0, 3.0, 1e-45, np.inf, np.nan]
    binary = [b"\xff", b"\xc0\x80", b"\xed\xa0\x80"]
    payload = example(i=[2**63 - 1, -1], f=floats, b=[text.encode(), *binary], none=None)
    write("a", [payload, sequence_example({}, steps=[[1], None])])
    first, second = print_records("a")
    assert repr(first["features"].pop("f")) == "{'float': [0.1, -0.0, 3.0, 1e-45, 'inf', 'nan']}"
    assert first["features"] == {
        "i": {"int64": [2**63 - 1, -1]},
        "b": {"bytes": [text, *({"base64": base64.b64encode(each).decode()} for each in binary)]},
        "none": {},
    }
    assert second == {
        "file": "a",
        "record": 1,
        "offset": len(payload) + 16,
        "features": {},
        "feature_lists": {"steps": [{"int64": [1]}, {}]},
    }


def test_lists_of_examples_are_shown_with_their_items():
    write("a", [field(1, example(x=1)) + field(1, example(x=2)) + field(2, example(q=b"q"))])
    [record] = print_records("a")
    assert record["items"] == [{"x": {"int64": [1]}}, {"x": {"int64": [2]}}]
    assert record["features"] == {"q": {"bytes": ["q"]}}
    assert "features of items\n  x: int64, length 1, in 2\n" in run("features", "a").stdout


def test_other_records_print_raw():
    write("a", [PAYLOADS[0], b"\xff\xfe"])
    done = run("print", "a", status=1)
    assert len(done.stdout.splitlines()) == 1 and "record 1 at" in done.stderr
    assert base64.b64decode(print_records("a", "--raw")[1]["base64"]) == b"\xff\xfe"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "start with count, verify, features or print"),
        (["count"], "no files were named"),
        (["count", "b*"], "no file matches 'b*'"),
        (["count", "a", "--limit=-1"], "--limit needs a whole number, not '-1'"),
        (["count", "a", "--max-record-bytes", "5"], "is past the limit of 5"),
        (["count", "a", "--fast"], "unknown option '--fast'"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    write("a", PAYLOADS)
    assert message in run(*arguments, status=1).stderr
