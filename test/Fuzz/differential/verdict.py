"""What came of running a program."""

from collections import Counter
from dataclasses import dataclass


@dataclass
class Finding:
    """`kind` is "invalid" if TensorFlow could not run the program, and otherwise Graft's fault."""

    kind: str
    target: str
    #: The call's number, if one call shows it.
    call: int | None
    detail: str

    def __str__(self):
        return f"{self.kind} ({self.target}): {self.detail}"


@dataclass
class Verdict:
    counts: Counter
    seconds: Counter
    finding: Finding | None = None
