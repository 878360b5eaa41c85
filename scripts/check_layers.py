"""Checks that each C and C++ file includes only what its layer may."""

import functools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each layer, and those that it builds on directly. One of the compiler's is a folder in both lib
# and include/graft. A file belongs to the longest of these that its path begins with.
LAYERS = {
    "runtime/include": [],
    "runtime/lib": ["runtime/include"],
    "runtime/files": [],
    "runtime/records": ["runtime/files", "runtime/lib"],
    "Support": ["upstream"],
    "Dialect/TG/IR": ["upstream"],
    "Dialect/TG/Transforms": ["Dialect/TG/IR", "Support"],
    "TensorFlow": ["Dialect/TG/Transforms"],
    "TensorFlow/Import": ["TensorFlow"],
    "TensorFlow/Transforms": ["TensorFlow"],
    "TensorFlow/Legalize": ["TensorFlow"],
    "TensorFlow/ToNodes": ["TensorFlow/Transforms"],
    "TensorFlow/Export": ["TensorFlow/Import", "TensorFlow/ToNodes"],
    "Editing": ["TensorFlow/Legalize", "TensorFlow/Transforms"],
    "Drawing": ["Editing"],
    "Kernels": ["Support"],
    "Conversion": ["Dialect/TG/Transforms", "Kernels", "runtime/include"],
    "Target": ["Dialect/TG/Transforms", "Kernels", "runtime/include"],
    "Target/Host": ["Target"],
    "Target/CPU": ["Target/Host"],
    "Target/Vulkan": ["Target/Host"],
    "Compiler": ["Conversion", "Drawing", "Target/Host", "TensorFlow/Export"],
    "Compiler/Driver": ["Compiler", "exported", "runtime/files"],
    "Precompiled.h": ["upstream"],
    "exported": [],
    "tools": ["exported", "runtime/records"],
    "python": ["exported", "runtime/records"],
    "upstream": [],
}
# What libgraft_compiler.so offers to code without MLIR.
EXPORTED = ("include/graft-c/compiler.h", "Compiler/Bridge.h", "Compiler/Tools.h")
UPSTREAM = ("google/protobuf/", "lld/", "llvm/", "mlir/")
SEARCHED = (
    "include",
    "runtime/include",
    "runtime/records/include",
    "runtime/lib",
    "runtime/files",
    "tools",
)


@functools.cache
def find_allowed(layer: str) -> frozenset[str]:
    return frozenset([layer]).union(*map(find_allowed, LAYERS[layer]))


def find_layer(file: Path) -> str | None:
    name = re.sub("^(lib|include/graft)/", "", os.path.relpath(file, ROOT))
    if name in EXPORTED:
        return "exported"
    layers = [layer for layer in LAYERS if Path(name).is_relative_to(layer)]
    return max(layers, key=len, default=None)


def find_included_layer(file: Path, header: str) -> str | None:
    """None for a header of the system's, or one that the build writes."""
    if header.startswith(UPSTREAM):
        return "upstream"
    folders = [file.parent, *(ROOT / folder for folder in SEARCHED)]
    found = next((folder / header for folder in folders if (folder / header).is_file()), None)
    return find_layer(found) if found else None


def find_faults(file: Path) -> Iterator[str]:
    layer = find_layer(file)
    if layer is None:
        yield "is in no layer; add its folder to scripts/check_layers.py"
        return
    for header in re.findall(r'^#include ["<](.+)[">]', file.read_text(), re.MULTILINE):
        included = find_included_layer(file, header)
        if included and included not in find_allowed(layer):
            yield f"includes {header}, but the layer {layer} does not build on {included}"


def main() -> int:
    folders = ("include", "lib", "python", "runtime", "tools")
    files = [
        file
        for folder in folders
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in (".c", ".cpp", ".h")
    ]
    faults = [f"{file.relative_to(ROOT)} {fault}" for file in files for fault in find_faults(file)]
    print(*faults, f"{len(faults)} faults in {len(files)} files", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
