"""Trains aeon's MiniRocket classifier on one set of takes and prints a JSON object.

Usage: minirocket.py TRAIN TEST
"""

import csv
import itertools
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

Array = Any

FEATURES = 9996
NOT_CHANNELS = ("recording", "subject", "label")


def read_takes(path: str) -> tuple[list[Array], Array]:
    """Each take as samples by channels, and the labels."""
    rows = csv.DictReader(Path(path).read_text().splitlines())
    channels = [name for name in rows.fieldnames or [] if name not in NOT_CHANNELS]
    takes, labels = [], []
    for (_, label), own in itertools.groupby(rows, lambda row: (row["recording"], row["label"])):
        takes.append(np.array([[row[name] for name in channels] for row in own], dtype=float))
        labels.append(label)
    return takes, np.array(labels)


def padded(takes: list[Array], length: int) -> Array:
    """Takes by channels by samples; a short take goes on with its last sample."""
    return np.array([np.pad(take, ((0, length - len(take)), (0, 0)), "edge").T for take in takes])


def main() -> None:
    (train, labels), (test, truth) = (read_takes(path) for path in sys.argv[1:])
    length = max(map(len, train + test))
    classifier = MiniRocketClassifier(random_state=0, n_jobs=-1)
    # The first fit compiles the kernels, which is not to be timed.
    classifier.fit(padded(train, length), labels)
    start = time.perf_counter()
    classifier.fit(padded(train, length), labels)
    seconds = time.perf_counter() - start
    classes = len(set(labels))
    # As f32: a threshold for each feature, and a weight for each feature and output.
    numbers = FEATURES * (1 + (classes if classes > 2 else 1))
    accuracy = 100 * classifier.score(padded(test, length), truth)
    print(json.dumps({"accuracy": accuracy, "bytes": 4 * numbers, "fit": seconds}))


if __name__ == "__main__":
    main()
