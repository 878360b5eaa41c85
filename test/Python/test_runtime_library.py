"""libgraft_runtime.so as a C programmer meets it."""

import re
import subprocess
from pathlib import Path

import pytest
from small_models import PAGERANK, ROOT

import graft

LIBRARY = ROOT / "build" / "lib" / "libgraft_runtime.so"
INCLUDE = ROOT / "runtime" / "include"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def test_it_is_under_500_kilobytes_stripped(tmp_path: Path) -> None:
    output_of("strip", LIBRARY, "-o", tmp_path / "stripped.so")
    assert (tmp_path / "stripped.so").stat().st_size < 500_000


def test_it_needs_only_the_c_and_cpp_libraries() -> None:
    needed = re.findall(r"NEEDED.*\[(lib.*?)\.so", output_of("readelf", "--dynamic", LIBRARY))
    assert "libc" in needed
    assert set(needed) <= {"libc", "libgcc_s", "libm", "libstdc++"}
    assert not re.search("llvm|mlir|protobuf", output_of("nm", "--just-symbols", LIBRARY))


def test_it_exports_what_its_header_declares_and_no_more() -> None:
    declared = re.findall(r"\b(graft_\w+)\(", (INCLUDE / "graft" / "runtime.h").read_text())
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY)
    assert sorted(exported.split()) == sorted(declared)


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_the_c_example_is_strict_c99_and_runs_modules(target: str, tmp_path: Path) -> None:
    program, module = tmp_path / "pagerank", tmp_path / "pagerank.graft"
    graft.compile(PAGERANK, target=target).save(module)
    source = ROOT / "examples" / "embed" / "pagerank.c"
    strictly = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    linking = [f"-L{LIBRARY.parent}", "-lgraft_runtime", f"-Wl,-rpath,{LIBRARY.parent}"]
    output_of("clang-22", *strictly, f"-I{INCLUDE}", source, *linking, "-o", program)
    assert output_of(program, module).split()[2::3] == ["0.388", "0.215", "0.397"]
