"""Scans one upload in a process of its own: `python -m THIS MODEL FILE`.

Each line of output is the share done, and the last is the result. If the parent has died,
writing a line fails and ends the scan.
"""

import sys
import time
from pathlib import Path

from hearthwatch_vision.bundles import open_bundle
from hearthwatch_vision.runtime import Detector
from hearthwatch_vision.scan import Scan, Step


def main(model: str, file: str) -> None:
    printed_at = time.monotonic()

    def report(step: Step) -> None:
        nonlocal printed_at
        if time.monotonic() - printed_at >= 1:
            printed_at = time.monotonic()
            print(min(1, step.frame.time / (step.total_seconds or float("inf"))), flush=True)

    scan = Scan(Detector(open_bundle(model)), "", observers=[report])
    print(scan.file(Path(file)).model_dump_json())


if __name__ == "__main__":
    main(*sys.argv[1:])
