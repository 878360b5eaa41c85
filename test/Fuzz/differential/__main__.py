"""Runs random programs in TensorFlow and in Graft, and prints small ones on which they differ."""

import argparse
import sys
from pathlib import Path

from .campaign import Campaign
from .generate import generate
from .worker import Worker


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz-differential", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs to run")
    parser.add_argument("--shrink", type=int, default=150, help="runs to spend on each finding")
    targets = ("cpu", "vulkan", "graphdef")
    parser.add_argument("--targets", nargs="+", choices=targets, help="run on just these")
    parser.add_argument("--large", action="store_true", help="make every program a large one")
    parser.add_argument("--print", action="store_true", help="print the programs, and run nothing")
    parser.add_argument(
        "--repeat", type=Path, nargs="+", metavar="FILE", help="run printed programs"
    )
    flags = parser.parse_args()
    seeds = range(flags.seed, flags.seed + flags.count)
    if flags.print:
        print(
            *(f"# Seed {seed}\n{generate(seed, flags.large).render()}" for seed in seeds), sep="\n"
        )
        return False
    with Worker() as worker:
        if flags.repeat:
            return repeat(worker, flags.repeat)
        return fuzz(Campaign(worker, flags.shrink, flags.targets, flags.large), seeds)


def repeat(worker, paths):
    findings = []
    for path in paths:
        findings.append(worker.run(path.read_text()).finding)
        print(f"{path}: {findings[-1] or 'agrees'}", flush=True)
    return any(findings)


def fuzz(campaign, seeds):
    for seed in seeds:
        if report := campaign.run(seed):
            print(report, flush=True)
        if seed == seeds[-1] or (seed + 1 - seeds[0]) % 50 == 0:
            print(f"Seeds {seeds[0]} to {seed}: {campaign.summarize()}", flush=True)
    return bool(campaign.findings)


if __name__ == "__main__":
    sys.exit(main())
