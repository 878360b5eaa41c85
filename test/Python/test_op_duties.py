"""Each typed op has its duties, and its entry in the reference."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def read_all(folder, pattern):
    return "".join(path.read_text() for path in sorted((ROOT / folder).rglob(pattern)))


def list_typed_ops():
    """Those that reach the back ends."""
    records = read_all("include/graft/Dialect/TG/IR", "*Ops.td")
    ops = set(re.findall(r"^def TG_(\w+Op)\b", records, re.MULTILINE))
    for transient in ("NodeOps.td", "GradientOps.td"):
        ops -= set(re.findall(r"TG_(\w+Op)\b", read_all("include/graft/Dialect/TG/IR", transient)))
    assert len(ops) > 80
    return ops


def test_the_reference_is_current():
    generated = subprocess.check_output(
        [sys.executable, ROOT / "scripts/generate_op_reference.py"], text=True
    )
    current = (ROOT / "docs/op-reference.md").read_text()
    assert current == generated, "regenerate docs/op-reference.md as its third line says"


@pytest.mark.parametrize(
    ("duty", "folders"),
    [
        ("a lowering", ["lib/Conversion"]),
        (
            "a use by the importer",
            [
                "lib/TensorFlow/Legalize",
                "lib/TensorFlow/Transforms",
                "lib/Dialect/TG/Transforms",
                "include/graft/Dialect/TG/Transforms",
            ],
        ),
        ("an export", ["lib/TensorFlow/ToNodes"]),
    ],
)
def test_no_op_misses_a_duty(duty, folders):
    ops = list_typed_ops()
    named = set()
    for folder in folders:
        named.update(re.findall(r"\b\w+Op\b", read_all(folder, "*.cpp") + read_all(folder, "*.h")))
    assert not ops - named, f"these ops lack {duty}: {sorted(ops - named)}"


def test_no_op_misses_a_gradient():
    source = read_all("lib/Dialect/TG/Transforms/Gradient", "*.cpp")
    ruled = set(re.findall(r"(?:addUnary<|addBinary<|Gradient[<(])(\w+Op)\b", source))
    flat = set(re.findall(r"\w+Op", re.search(r"isFlat\(.*?;", source, re.DOTALL)[0]))
    # None of these makes floats from floats.
    discrete = """And ArgReduce Assert Compare Condition Constant Dim Draw Find Iota ListCreate
        ListElementSize ListHolds ListLength Nonzero Not Or Philox SearchSorted ShiftLeft ShiftRight
        TopK Xor Yield"""
    refused = "Bitcast ListGradient Suppress"
    exempt = {f"{name}Op" for name in f"{discrete} {refused}".split()}
    assert list_typed_ops() - ruled - flat == exempt
