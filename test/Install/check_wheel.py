"""Checks what the given wheel holds."""

import sys
from fnmatch import filter as matching
from pathlib import PurePath
from zipfile import ZipFile

with ZipFile(sys.argv[1]) as wheel:
    names = wheel.namelist()
    with_mlir = [name for name in names if b"builtin.unrealized_conv" in wheel.read(name)]
    licences = {PurePath(name).stem for name in matching(names, "*/licenses/bundled/*.txt")}

assert [PurePath(name).name for name in with_mlir] == ["libgraft_compiler.so.0"], with_mlir

bundled = {PurePath(name).name.split(".")[0] for name in matching(names, "graft/lib*/*.so*")}
bundled = {name.removeprefix("lib") for name in bundled if not name.startswith("libgraft_")}
assert {"protobuf", "isal", "png16", "turbojpeg"} <= bundled, bundled
bundled |= {"llvm", "mlir", "lld", "spirv-tools", "volk", "xxhash", "nanobind", "robin-map"}
unlicensed = [name for name in bundled if not matching(licences, f"*{name}*")]
assert not unlicensed, f"there is no licence for {unlicensed}"
assert matching(names, "*/licenses/LICENSE.TXT") and matching(names, "*/Apache-2.0")
