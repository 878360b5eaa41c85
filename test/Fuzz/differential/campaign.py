"""Runs a range of seeds, and reports."""

import functools
from collections import Counter

from .generate import generate
from .known import explain
from .shrink import shrink


class Campaign:
    def __init__(self, worker, shrink_tries=150, targets=None, large=False):
        self.worker, self.shrink_tries = worker, shrink_tries
        self.targets, self.large = targets, large
        self.counts, self.seconds = Counter(), Counter()
        #: The most seconds that one program took, and its seed.
        self.slowest = (0, None)
        #: The text of a program for each fault.
        self.findings = []

    def run(self, seed):
        """Returns what there is to say about the program, if anything."""
        program = generate(seed, self.large)
        if self.targets:
            program.options["targets"] = self.targets
        verdict = self.worker.run(program.render())
        self.counts += verdict.counts
        self.seconds += verdict.seconds
        self.slowest = max(self.slowest, (verdict.seconds.total(), seed), key=lambda pair: pair[0])
        finding = verdict.finding
        if finding and finding.kind == "invalid":
            self.counts["programs that TensorFlow cannot run"] += 1
            return f"# Seed {seed}: {finding}"[:160]
        self.counts["programs"] += 1
        if not finding:
            return None
        # Every step that keeps a hang has to wait for it.
        seconds = self.worker.seconds / 10 if finding.kind == "hang" else None
        run = functools.partial(self.worker.run, seconds=seconds)
        program, finding = shrink(program, finding, run, self.shrink_tries)
        if name := explain(program.render(), finding):
            self.counts[f"that show {name}"] += 1
            return None
        self.counts["refusals" if finding.kind == "refusal" else "faults"] += 1
        heading = "".join(f"# {line}\n" for line in f"Seed {seed}: {finding}".splitlines())
        self.findings.append(heading + program.render())
        return self.findings[-1]

    def summarize(self):
        counts = {"programs": 0, "faults": 0, "refusals": 0} | dict(sorted(self.counts.items()))
        seconds = ", ".join(f"{name} {value:.0f}" for name, value in sorted(self.seconds.items()))
        seconds += "; at most {:.1f}, for seed {}".format(*self.slowest)
        return ", ".join(f"{n} {name}" for name, n in counts.items()) + f"\nSeconds: {seconds}"
