"""The small models that these tests share, and ways to run programs on them."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import graft

ROOT = Path(__file__).resolve().parents[2]
INPUTS = Path(__file__).resolve().parent / "Inputs"
PAGERANK = ROOT / "examples" / "pagerank.pbtxt"
MOCK_GPU = str(ROOT / "build" / "test" / "Runtime" / "mock_gpu.json")
FORMAT_1 = INPUTS / "format-1"

TENSORFLOW_TYPES = {"float32": "FLOAT", "float64": "DOUBLE"}


def compile_scale(target: str = "cpu") -> graft.Module:
    return graft.compile(INPUTS / "scale.pbtxt", outputs=["scaled:0", "total:0"], target=target)


def compile_identity(folder: Path, dtype: str, shape: tuple[int | None, ...]) -> graft.Module:
    kind = f"value {{ type: DT_{TENSORFLOW_TYPES.get(dtype, dtype.upper())} }}"
    path = folder / "identity.pbtxt"
    path.write_text(f"""
        node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" {kind} }} }}
        node {{ name: "y" op: "Identity" input: "x" attr {{ key: "T" {kind} }} }}""")
    return graft.compile(path, input_shapes={"x": shape})


def run_python(program: str, *arguments: object, **environment: str) -> str:
    """Runs a program in a new interpreter that has this `graft`, and returns what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)],
        env=os.environ | environment | {"PYTHONPATH": str(Path(graft.__file__).parent.parent)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
