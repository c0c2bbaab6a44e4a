"""Work on all cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
Progress = Callable[[int, int], None]


def on_all_cores(
    run: Callable[[T], U], items: Sequence[T], progress: Progress = lambda *_: None
) -> list[U]:
    """Decoding and inference release the interpreter's lock, so threads are enough."""
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(run, items):
            results.append(result)
            progress(len(results), len(items))
    return results
