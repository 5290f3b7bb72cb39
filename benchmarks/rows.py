"""What every benchmark returns, and the clock that most of them use."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Holds what is trained once and kept, such as encoders.
CACHE = Path(__file__).parent / ".cache"


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ratio: float
    target: str
    detail: str = ""


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
