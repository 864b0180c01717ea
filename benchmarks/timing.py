"""Wall time and peak memory of whole processes."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def median(self) -> float:
        return median(self.seconds)

    def add(self, command: Sequence[object]) -> Timing:
        report = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)])
        seconds, megabytes = map(float, report.split())
        self.seconds.append(seconds)
        self.megabytes = max(self.megabytes, megabytes)
        return self

    def __str__(self) -> str:
        spread = f" ({min(self.seconds):.2f}–{max(self.seconds):.2f})" * (len(self.seconds) > 1)
        return f"{self.median:.2f} s{spread}, {self.megabytes:,.0f} MB"
