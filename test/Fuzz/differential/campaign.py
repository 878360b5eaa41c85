"""Runs a range of seeds, and reports."""

from collections import Counter

from .generate import generate
from .shrink import shrink


class Campaign:
    def __init__(self, worker, shrink_tries=150):
        self.worker, self.shrink_tries = worker, shrink_tries
        self.counts, self.seconds = Counter(), Counter()
        #: The text of a program for each fault.
        self.findings = []

    def run(self, seed):
        """Returns what there is to say about the program, if anything."""
        program = generate(seed)
        verdict = self.worker.run(program.render())
        self.counts += verdict.counts
        self.seconds += verdict.seconds
        finding = verdict.finding
        if finding and finding.kind == "invalid":
            self.counts["programs that TensorFlow cannot run"] += 1
            return f"# Seed {seed}: {finding}"
        self.counts["programs"] += 1
        if not finding:
            return None
        self.counts["refusals" if finding.kind == "refusal" else "faults"] += 1
        program, finding = shrink(program, finding, self.worker.run, self.shrink_tries)
        heading = "".join(f"# {line}\n" for line in f"Seed {seed}: {finding}".splitlines())
        self.findings.append(heading + program.render())
        return self.findings[-1]

    def summarize(self):
        counts = {"programs": 0, "faults": 0, "refusals": 0} | dict(sorted(self.counts.items()))
        seconds = ", ".join(f"{name} {value:.0f}" for name, value in sorted(self.seconds.items()))
        return ", ".join(f"{n} {name}" for name, n in counts.items()) + f"\nSeconds: {seconds}"
