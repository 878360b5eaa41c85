"""libgraft_runtime.so as a C programmer meets it."""

import re
import subprocess
from pathlib import Path

from small_models import INPUTS, ROOT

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


def test_a_c_program_runs_modules(
    scale_file: Path, vulkan_scale_file: Path, tmp_path: Path
) -> None:
    program = tmp_path / "embed"
    strictly = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    linking = [f"-L{LIBRARY.parent}", "-lgraft_runtime", f"-Wl,-rpath,{LIBRARY.parent}"]
    output_of("clang-22", *strictly, f"-I{INCLUDE}", INPUTS / "embed.c", *linking, "-o", program)
    for module in (scale_file, vulkan_scale_file):
        assert output_of(program, module).split() == ["10", "14", "18"]
