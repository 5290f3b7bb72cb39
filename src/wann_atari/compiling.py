"""numba's cache, made safe for many jobs that start at once on a shared file system."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba import njit


def cache_lock(kernel: Any) -> FileLock:
    """Hold this while a kernel compiles: racing writers can pair an index with wrong code."""
    return FileLock(Path(kernel.stats.cache_path) / "numba.lock")


def compiled(*signatures: str) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function now, for these signatures alone, or load it from the cache."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = njit(cache=True)(function)
        with cache_lock(kernel):
            for signature in signatures:
                kernel.compile(signature)
        kernel.disable_compile()
        return kernel

    return decorate
