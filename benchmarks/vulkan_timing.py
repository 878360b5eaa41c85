"""Times Graft beside IREE on one Vulkan device, from the prepared folder that holds this script.

It needs only NumPy, and iree-base-runtime for IREE's times. A time runs from inputs on the host to
results on the host, and an engine whose result differs from TensorFlow's gets none. Of the targets
that IREE's modules were prepared for, the fastest counts. 'speed-up' is IREE's time over Graft's.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from turns import Call, Case, Failure, Schedule, take_turns
from vulkan_engines import GraftModule, load_cublas, load_iree, open_cublas
from vulkan_folder import PRODUCT_SIZES, Workload, get_product_module, select_workloads

ROOT = Path(__file__).resolve().parent

Row = dict[str, float | Failure]


def measure(workload: Workload, args: argparse.Namespace, device_name: str) -> Row:
    """The outcome of "graft", and of each of IREE's targets."""
    engines: dict[str, Callable[[], Call]] = {}
    if "graft" in args.engines:
        engines["graft"] = partial(GraftModule, ROOT, workload.graft_module, args.device)
    row: Row = {}
    for target in workload.list_iree_targets() if "iree" in args.engines else []:
        if args.iree_target and target not in args.iree_target:
            continue
        if verdict := workload.get_iree_verdict(target).read_text():
            row[target] = Failure("not compiled", verdict)
        else:
            engines[target] = partial(load_iree, workload, target, device_name)
    return row | take_turns(engines, workload.read_cases(), args.schedule)


def format_outcome(outcome: float | Failure | None) -> str:
    if isinstance(outcome, float):
        return f"{outcome:14.3f}"
    return f"{outcome.word if outcome else '-':>14}"


def compare_with_iree(
    workloads: list[Workload], args: argparse.Namespace, device_name: str
) -> dict[str, Row]:
    print(f"{'ms':24}{'graft':>14}{'iree':>14}{'speed-up':>10}  IREE's target")
    table, speedups, remarks = {}, [], []
    for workload in workloads:
        row = table[workload.name] = measure(workload, args, device_name)
        ours, theirs = row.get("graft"), {e: t for e, t in row.items() if e != "graft"}
        line = f"{workload.name:24}{format_outcome(ours)}"
        if isinstance(ours, Failure):
            remarks.append(f"{workload.name}: Graft: {ours}")
        if times := [(t, target) for target, t in theirs.items() if isinstance(t, float)]:
            best, target = min(times)
            ratio = ""
            if isinstance(ours, float):
                speedups.append(best / ours)
                ratio = f"{speedups[-1]:.2f}"
            line += f"{format_outcome(best)}{ratio:>10}  {target}"
        else:
            line += format_outcome(next(iter(theirs.values()), None))
            remarks += [f"{workload.name}: IREE for {e}: {why}" for e, why in theirs.items()]
        print(line, flush=True)
    if speedups:
        print(
            f"speed-up over IREE: geometric mean {statistics.geometric_mean(speedups):.2f}, "
            f"least {min(speedups):.2f}, on the {len(speedups)} of {len(workloads)} workloads "
            "that both get right"
        )
    for remark in remarks:
        print("#", remark)
    return table


def compare_with_cublas(size: int, args: argparse.Namespace, device_name: str) -> None:
    """A product's time is what one more adds to a chain of them, which leaves transfers out."""
    rng = np.random.default_rng(7)
    x = rng.standard_normal((size, size), np.float32)
    w = rng.standard_normal((size, size), np.float32) * np.float32(size**-0.5)
    engines: dict[str, Callable[[], Call]] = {
        "Graft": partial(GraftModule, ROOT, get_product_module(ROOT, size), args.device),
        "cuBLAS": partial(load_cublas, size, device_name),
    }

    def time_chain(trips: int) -> Row:
        case: Case = [x, w, np.array(trips, np.int32)], [x @ np.linalg.matrix_power(w, trips)]
        return take_turns(engines, [case], args.schedule)

    extra = 32
    short, long = time_chain(1), time_chain(1 + extra)
    rates = {}
    for engine in engines:
        first, second = short[engine], long[engine]
        if isinstance(first, Failure) or isinstance(second, Failure):
            why = first if isinstance(first, Failure) else second
            return print(f"# float32 products of {size}: {engine}: {why}")
        rates[engine] = 2 * size**3 * extra / (second - first) / 1e6
    print(
        f"float32 products of {size}: Graft {rates['Graft']:.0f} GFLOP/s, "
        f"{rates['Graft'] / rates['cuBLAS']:.0%} of cuBLAS's {rates['cuBLAS']:.0f}"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="workloads or families; default: all")
    parser.add_argument("--engines", type=lambda s: s.split(","), default="graft,iree,cublas")
    parser.add_argument("--iree-target", action="append", help="default: all that are prepared")
    parser.add_argument("--device", type=int, help="as for graft-run; the peers get the same")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.3, help="length of one engine's turn")
    parser.add_argument(
        "--limit", type=float, default=5, help="seconds after which an engine gets no more turns"
    )
    parser.add_argument("--patience", type=float, default=120, help="seconds until a timeout")
    parser.add_argument("--json", type=Path, help="where to write every outcome")
    args = parser.parse_args()
    if unknown := set(args.engines) - {"graft", "iree", "cublas"}:
        parser.error(f"there is no engine {min(unknown)}")
    if args.rounds < 1 or args.limit <= 0:
        parser.error("--rounds and --limit must be positive")
    args.schedule = Schedule(
        args.rounds, args.seconds, calls=1, limit=args.limit, patience=args.patience
    )
    return args


def main() -> int:
    args = parse_arguments()
    workloads = [w for w in select_workloads(ROOT, args.names) if w.read_manifest()]
    if not workloads:
        sys.exit("none of these workloads is prepared")
    try:
        probe = get_product_module(ROOT, PRODUCT_SIZES[0])
        device_name = GraftModule(ROOT, probe, args.device).device_name
    except RuntimeError as error:
        sys.exit(str(error))
    print("device:", device_name)
    table = compare_with_iree(workloads, args, device_name)
    if args.json:
        args.json.write_text(json.dumps({device_name: table}, indent=1, default=str) + "\n")
    if "cublas" in args.engines:
        try:
            open_cublas(device_name)
        except (ImportError, RuntimeError) as error:
            print(f"# no comparison with cuBLAS: {error}")
        else:
            for size in PRODUCT_SIZES:
                compare_with_cublas(size, args, device_name)
    return int(any(isinstance(row.get("graft"), Failure) for row in table.values()))


if __name__ == "__main__":
    sys.exit(main())
