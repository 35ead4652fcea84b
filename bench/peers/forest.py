"""Trains a random forest on the features of features.c, and writes it as emlearn's C.

Usage: forest.py LIBRARY TRAIN.csv TEST.csv. LIBRARY is features.c built for this machine. It writes
forest.h and the samples of the first test recording, and prints the test accuracy as JSON.
"""

import csv
import ctypes
import itertools
import json
import sys
from pathlib import Path

import emlearn
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold

WINDOW, HOP, FEATURES = 128, 32, 75
Recording = tuple[str, str, NDArray[np.float64]]


def read(path: str) -> list[Recording]:
    """Each recording's subject, label and samples."""
    rows = list(csv.reader(Path(path).read_text().splitlines()))[1:]
    groups = itertools.groupby(rows, lambda row: row[:3])
    return [(key[1], key[2], np.array([row[3:] for row in own], float)) for key, own in groups]


def main(library: str, *paths: str) -> None:
    compute = ctypes.CDLL(library).features
    train, test = map(read, paths)
    # As microsvm scales them: the data fill up to half of 16 bits.
    scales = 2 ** np.floor(np.log2(16384 / np.abs(np.vstack([own[2] for own in train])).max(0)))

    def counts(samples: NDArray[np.float64]) -> NDArray[np.int16]:
        return np.asarray(np.clip(np.round(samples * scales), -32768, 32767), np.int16)

    def windows(recordings: list[Recording]) -> tuple[NDArray[np.int16], list[str], list[str]]:
        rows, labels, subjects = [], [], []
        for subject, label, samples in recordings:
            for start in range(0, len(samples) - WINDOW + 1, HOP):
                window = counts(samples[start : start + WINDOW]).T.copy()
                rows.append(np.zeros(FEATURES, np.int16))
                compute(*(ctypes.c_void_p(own.ctypes.data) for own in (window, rows[-1])))
                labels.append(label)
                subjects.append(subject)
        return np.array(rows), labels, subjects

    rows, labels, subjects = windows(train)
    sizes = {"n_estimators": [5, 10, 20], "max_depth": [6, 9]}
    search = GridSearchCV(RandomForestClassifier(random_state=0), sizes, cv=GroupKFold(4))
    forest = search.fit(rows, labels, groups=subjects).best_estimator_
    emlearn.convert(forest, method="inline").save(name="forest", file="forest.h")

    samples = counts(test[0][2])
    Path("job").write_bytes(np.uint32(len(samples)).tobytes() + samples.tobytes())
    rows, labels, _ = windows(test)
    # emlearn counts the trees' votes, where scikit-learn averages their probabilities.
    votes = np.array([tree.predict(rows) for tree in forest.estimators_], int)
    classes = np.array([np.bincount(own).argmax() for own in votes.T])
    first = 1 + (len(samples) - WINDOW) // HOP
    accuracy = 100 * float(np.mean(forest.classes_[classes] == np.array(labels)))
    result = {"accuracy": accuracy, "classes": classes[:first].tolist(), **search.best_params_}
    print(json.dumps({**result, "include": emlearn.includedir}))


if __name__ == "__main__":
    main(*sys.argv[1:])
