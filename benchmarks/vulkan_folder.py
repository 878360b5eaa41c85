"""The layout of a folder that vulkan.py prepares and vulkan_timing.py reads."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from turns import Array, Case

#: The sizes of the square products that are compared with cuBLAS's.
PRODUCT_SIZES = (1024, 4096)


def get_product_module(root: Path, size: int) -> Path:
    """A module that takes `x`, `w` and `trips`, and multiplies `x` by `w` that many times."""
    return root / "products" / f"{size}.graft"


def get_runtime(root: Path) -> Path:
    return next(root.glob("libgraft_runtime.so*"))


class Workload:
    """The files of one workload."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.folder = root / "workloads" / name
        self.graph = self.folder / "graph.pb"
        self.graft_module = self.folder / "module.graft"
        self._manifest = self.folder / "manifest.json"

    def read_manifest(self) -> dict[str, Any]:
        """What `write` was given, or nothing if it has not ended."""
        return json.loads(self._manifest.read_text()) if self._manifest.exists() else {}

    def write(self, cases: Sequence[Case], **facts: object) -> None:
        for number, (inputs, expected) in enumerate(cases):
            for role, arrays in (("input", inputs), ("expected", expected)):
                for position, array in enumerate(arrays):
                    np.save(self._get_array_file(number, role, position), array)
        self._manifest.write_text(json.dumps({**facts, "cases": len(cases)}, indent=1) + "\n")

    def read_cases(self) -> list[Case]:
        manifest = self.read_manifest()

        def read(number: int, role: str, names: Sequence[str]) -> list[Array]:
            return [np.load(self._get_array_file(number, role, i)) for i in range(len(names))]

        return [
            (read(n, "input", manifest["inputs"]), read(n, "expected", manifest["outputs"]))
            for n in range(manifest["cases"])
        ]

    def _get_array_file(self, case: int, role: str, position: int) -> Path:
        return self.folder / f"case{case}_{role}{position}.npy"

    def get_iree_module(self, target: str, inputs: Sequence[Array]) -> Path:
        """IREE has a module for each shape of the inputs, as XLA has."""
        shapes = "_".join("x".join(map(str, array.shape)) or "scalar" for array in inputs)
        return self.folder / "iree" / target / f"{shapes}.vmfb"

    def get_iree_verdict(self, target: str) -> Path:
        """A file that is empty if IREE compiled the workload, and otherwise says why not."""
        return self.folder / "iree" / target / "verdict.txt"

    def list_iree_targets(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("iree/*/verdict.txt"))


def list_workloads(root: Path) -> dict[str, str]:
    """Each workload's family, by name, whether or not it is prepared."""
    return dict(json.loads((root / "families.json").read_text()))


def select_workloads(root: Path, names: Sequence[str]) -> list[Workload]:
    """Those that have one of the `names` or belong to such a family, or all if there are none."""
    families = list_workloads(root)
    if unknown := set(names) - {*families, *families.values()}:
        raise SystemExit(f"there is no workload or family {min(unknown)}; see {list(families)}")
    return [Workload(root, n) for n, f in families.items() if not names or {n, f} & set(names)]
