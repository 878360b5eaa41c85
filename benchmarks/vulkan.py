"""Graft beside IREE on a Vulkan device.

    benchmarks/run vulkan prepare FOLDER [WORKLOAD or FAMILY ...] [--iree-target=NAME ...]
    benchmarks/run vulkan time FOLDER [...]     the same as: python3 FOLDER/vulkan_timing.py [...]

`prepare` fills a folder that can be taken to another machine. It always compiles Graft's modules
anew, and makes the graphs, their data and IREE's modules only where they are missing or outdated.
"""

import argparse
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from compare import freeze
from engines import as_function, export_stablehlo
from processes import TOOLS
from vulkan_folder import (
    PRODUCT_SIZES,
    Workload,
    get_product_module,
    select_workloads,
)

SOURCES = Path(__file__).resolve().parent
TIMING_SCRIPTS = ("turns.py", "vulkan_engines.py", "vulkan_folder.py", "vulkan_timing.py")

#: IREE has no name for lavapipe. These are its features, subgroup size and limits under AVX2.
LAVAPIPE = """#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv",
    "vulkan-spirv-fb", {iree_codegen.target_info = #iree_gpu.target<
        arch = "lavapipe", features = "spirv:v1.6,cap:Shader", wgp = <
            compute = fp64|fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8,
            subgroup = shuffle|arithmetic, subgroup_size_choices = [8],
            max_workgroup_sizes = [1024, 1024, 1024], max_thread_count_per_workgroup = 1024,
            max_workgroup_memory_bytes = 32768, max_workgroup_counts = [65535, 65535, 65535]>>}>]>
"""
IREE_TARGET_FLAGS = {
    "lavapipe": ["--iree-hal-target-device=" + " ".join(LAVAPIPE.split())],
    "baseline": ["--iree-hal-target-device=vulkan"],
}
#: The first of these that compiles is kept.
IREE_ATTEMPTS = [["--iree-opt-level=O3"], []]
IREE_PATIENCE_SECONDS = 900


def copy_runtime(root: Path) -> None:
    """Copies the timing scripts, graft-run, and the libraries for it that a machine may lack."""
    linked = subprocess.check_output(["ldd", TOOLS / "graft-run"], text=True)
    found = re.findall(r"(\S+) => (.+) \(", linked)
    universal = re.compile(r"lib(c|gcc_s|m|stdc\+\+|z)\.so")
    libraries = [Path(path) for name, path in found if not universal.match(name)]
    for stale in root.glob("libgraft_*"):
        stale.unlink()
    for source in (TOOLS / "graft-run", *libraries):
        shutil.copy(source, root)
        command = ["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", str(root / source.name)]
        subprocess.run(command, check=True)
    for script in TIMING_SCRIPTS:
        shutil.copy(SOURCES / script, root)


def compile_with_graft(source: Path, module: Path, cpu: str, *flags: str) -> None:
    command = [str(TOOLS / "graft-compile"), str(source), "-o", str(module), "--target=vulkan"]
    if subprocess.run([*command, f"--cpu={cpu}", *flags]).returncode:
        sys.exit(f"Graft cannot compile {source}")


def prepare_products(root: Path, cpu: str) -> None:
    for size in PRODUCT_SIZES:
        module = get_product_module(root, size)
        graph = module.with_suffix(".pb")
        if not graph.exists():
            module.parent.mkdir(exist_ok=True)
            write_products(size, graph)
        compile_with_graft(graph, module, cpu, "--inputs=x,w,trips", "--outputs=Identity")


def write_products(size: int, path: Path) -> None:
    import graphs
    import tensorflow as tf

    def multiply(x: tf.Tensor, w: tf.Tensor, trips: tf.Tensor) -> tf.Tensor:
        return tf.while_loop(lambda i, _: i < trips, lambda i, y: (i + 1, y @ w), (0, x))[1]

    matrix = tf.TensorSpec([size, size])
    graphs.freeze(multiply, [matrix, matrix, tf.TensorSpec([], tf.int32)], path)


def summarize(message: str) -> str:
    """The first error of a long message, without its place."""
    error = re.search(r"error: (.+)", message)
    return " ".join((error[1] if error else message).split())[:200] or "no message"


def compile_with_iree(source: str, module: Path, target: str) -> str:
    """Returns why it failed, or nothing."""
    named = ["--iree-hal-target-device=vulkan", f"--iree-vulkan-target={target}"]
    command = [str(Path(sys.executable).with_name("iree-compile")), "-", "-o", str(module)]
    command += ["--iree-input-type=stablehlo", "--mlir-print-op-on-diagnostic=false"]
    command += IREE_TARGET_FLAGS.get(target, named)
    for flags in IREE_ATTEMPTS:
        try:
            ended = subprocess.run(
                command + flags,
                input=source,
                capture_output=True,
                text=True,
                timeout=IREE_PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"iree-compile took more than {IREE_PATIENCE_SECONDS} s"
        if ended.returncode == 0:
            return ""
    return "iree-compile crashed" if ended.returncode < 0 else summarize(ended.stderr)


def prepare_iree(workload: Workload, targets: Sequence[str]) -> None:
    import tensorflow as tf

    manifest = workload.read_manifest()
    graph = tf.compat.v1.GraphDef.FromString(workload.graph.read_bytes())
    export = export_stablehlo(as_function(tf, graph, manifest["inputs"], manifest["outputs"]))
    verdicts = dict.fromkeys(targets, "")
    for target in targets:
        workload.get_iree_verdict(target).parent.mkdir(parents=True, exist_ok=True)
    for inputs, _ in workload.read_cases():
        try:
            source = export(*inputs)
        except (ValueError, tf.errors.OpError) as error:
            verdicts = dict.fromkeys(targets, "XLA gives no StableHLO: " + summarize(str(error)))
            break
        for target in targets:
            module = workload.get_iree_module(target, inputs)
            verdicts[target] = verdicts[target] or compile_with_iree(source, module, target)
    for target, verdict in verdicts.items():
        workload.get_iree_verdict(target).write_text(verdict)
        print(f"{workload.name}: IREE for {target}: {verdict or 'compiled'}", flush=True)


def prepare(root: Path, names: Sequence[str], cpu: str, iree_targets: Sequence[str]) -> None:
    root.mkdir(parents=True, exist_ok=True)
    source = SOURCES / "workloads.py"
    version = hashlib.sha256(source.read_bytes()).hexdigest()
    families = root / "families.json"
    # Importing the workloads imports TensorFlow, which redoing Graft's modules does not need.
    if not families.exists() or families.stat().st_mtime < source.stat().st_mtime:
        from workloads import WORKLOADS

        families.write_text(json.dumps({name: w[0] for name, w in WORKLOADS.items()}, indent=1))
    workloads = select_workloads(root, names)
    copy_runtime(root)
    prepare_products(root, cpu)
    for workload in workloads:
        if workload.read_manifest().get("version") != version:
            shutil.rmtree(workload.folder, ignore_errors=True)
            workload.folder.mkdir(parents=True)
            inputs, outputs, cases = freeze(workload.name, workload.folder)
            workload.write(cases, inputs=inputs, outputs=outputs, version=version)
        manifest = workload.read_manifest()
        ports = (f"--{role}={','.join(manifest[role])}" for role in ("inputs", "outputs"))
        compile_with_graft(workload.graph, workload.graft_module, cpu, *ports)
        print(f"{workload.name}: Graft: compiled", flush=True)
    for workload in workloads:
        if missing := [t for t in iree_targets if t not in workload.list_iree_targets()]:
            prepare_iree(workload, missing)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(dest="step", required=True)
    preparing, timing = steps.add_parser("prepare"), steps.add_parser("time")
    for step in (preparing, timing):
        step.add_argument("folder", type=Path)
    timing.add_argument("arguments", nargs=argparse.REMAINDER)
    preparing.add_argument("names", nargs="*", help="workloads or families; default: all")
    preparing.add_argument(
        "--cpu",
        default="x86-64-v2" if platform.machine() == "x86_64" else "generic",
        help="the processor that Graft's host code is for; default: %(default)s",
    )
    preparing.add_argument(
        "--iree-target",
        action="append",
        help="lavapipe, baseline, or a name that --iree-vulkan-target takes, such as ampere or "
        "rdna3; may be repeated; default: lavapipe and baseline",
    )
    preparing.add_argument("--graft-only", action="store_true", help="compile nothing with IREE")
    args = parser.parse_args()
    if args.step == "time":
        script = args.folder / "vulkan_timing.py"
        if not script.exists():
            parser.error(f"{args.folder} is not prepared")
        os.execv(sys.executable, [sys.executable, script, *args.arguments])
    targets = args.iree_target or list(IREE_TARGET_FLAGS)
    if odd := [target for target in targets if not re.fullmatch(r"\w+", target)]:
        parser.error(f"{odd[0]!r} is no name of a target")
    prepare(args.folder, args.names, args.cpu, [] if args.graft_only else targets)


if __name__ == "__main__":
    main()
