"""How much of what `describe` says is true, how much it finds, and how long it takes.

python benchmarks/describing.py OBJECTS [SPLIT]
"""

import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import hearthwatch
from hearthwatch_core.geometry import intersection_over_union
from hearthwatch_tuner.datasets.find import read_stills

WANTED = ("door", "chair", "table", "couch")


def count(still, things, name):
    """`pictures` asks only whether the picture has one. `boxes` asks for each, and where."""
    said = [thing.box for thing in things if thing.label == name and thing.sure]
    truth = [box for other, box in still.boxes if other == name]
    matched = sum(any(intersection_over_union(box, own) >= 0.5 for own in said) for box in truth)
    return {
        "pictures": Counter(said=bool(said), present=bool(truth), right=bool(said and truth)),
        "boxes": Counter(said=len(said), present=len(truth), right=min(matched, len(said))),
    }


def main(folder, split="test"):
    totals, seconds, troubles = defaultdict(lambda: defaultdict(Counter)), [], Counter()
    for still in read_stills(Path(folder), split).items:
        began = time.perf_counter()
        description = hearthwatch.describe(still.path)
        seconds.append(time.perf_counter() - began)
        troubles[str(description.trouble)] += 1
        for name in still.labelled:
            for level, counts in count(still, description.objects, name).items():
                totals[level][name].update(counts)
    for level, classes in totals.items():
        every, wanted = sum(classes.values(), Counter()), sum(map(classes.get, WANTED), Counter())
        print(
            f"By {level}: {every['right']} of {every['said']} said are there;"
            f" {wanted['right']} of {wanted['present']} of {', '.join(WANTED)} found"
        )
        for name, c in sorted(classes.items()):
            print(f"  {name}: {c['right']} right, {c['said']} said, {c['present']} present")
    print(
        f"{len(seconds)} pictures in a median {statistics.median(seconds):.3f} s; {dict(troubles)}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
