"""Times the peers on one standardised table and prints a JSON object.

Usage: peers.py classify|regress|anomaly|search|export TRAIN TEST C GAMMA FOLDER
"""

import csv
import ctypes
import importlib
import json
import multiprocessing
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Split = tuple[Any, Any]


def load(train: str, test: str, regression: bool) -> tuple[Split, Split]:
    """Features standardised on the training rows, and numeric labels."""
    tables = [list(csv.reader(Path(path).read_text().splitlines()))[1:] for path in (train, test)]
    names = sorted({row[-1] for rows in tables for row in rows})
    codes = {name: float(name if regression else code) for code, name in enumerate(names)}
    x = [np.array([row[:-1] for row in rows], dtype=float) for rows in tables]
    y = [np.array([codes[row[-1]] for row in rows]) for rows in tables]
    mean, spread = x[0].mean(axis=0), x[0].std(axis=0)
    spread[spread == 0] = 1
    return ((x[0] - mean) / spread, y[0]), ((x[1] - mean) / spread, y[1])


def seconds(work: Callable[[], object]) -> float:
    """The median of up to five runs; a slow peer gets fewer."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 4:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def fit_libsvm(task: str, train: Split, test: Split, cost: float, gamma: float) -> dict[str, float]:
    from libsvm import svmutil

    flags = {"classify": "-s 0", "regress": "-s 3 -p 1", "anomaly": "-s 2 -n 0.1"}[task]
    problem = svmutil.svm_problem(train[1], train[0])
    parameters = svmutil.svm_parameter(f"{flags} -c {cost} -g {gamma} -m 200")
    log: list[bytes] = []
    parameters.print_func = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(log.append)
    models = []
    taken = seconds(lambda: models.append(svmutil.svm_train(problem, parameters)))
    objectives = re.findall(rb"obj = ([-0-9.e+]+)", b"".join(log))
    accuracy, squared_error, _ = svmutil.svm_predict(test[1], test[0], models[0], "-q")[1]
    return {
        "libsvm": taken,
        "objective": sum(map(float, objectives)) / len(models),
        "quality": float(squared_error**0.5 if task == "regress" else accuracy),
    }


def fit_estimator(package: str, task: str, train: Split, cost: float, gamma: float) -> float:
    module = importlib.import_module(f"{package}.svm")
    name, settings = {
        "classify": ("SVC", {"C": cost}),
        "regress": ("SVR", {"C": cost, "epsilon": 1.0}),
        "anomaly": ("OneClassSVM", {"nu": 0.1}),
    }[task]
    if not hasattr(module, name):
        return float("inf")
    estimator = getattr(module, name)(gamma=gamma, tol=1e-3, **settings)
    features = train[0].astype(np.float32)
    return seconds(lambda: estimator.fit(features, train[1]))


def search(train: Split) -> float:
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    gammas = [multiple / train[0].shape[1] for multiple in (1 / 64, 1 / 16, 1 / 4, 1, 4)]
    grid = GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": gammas}, cv=5, n_jobs=-1)
    return seconds(lambda: grid.fit(*train))


def export(split: Split, path: Path) -> None:
    lines = (
        f"{label:g} " + " ".join(f"{index}:{value:.7g}" for index, value in enumerate(row, 1))
        for row, label in zip(*split, strict=True)
    )
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    mode, train_path, test_path, cost, gamma, folder = sys.argv[1:]
    train, test = load(train_path, test_path, mode == "regress")
    result: dict[str, float] = {}
    if mode == "export":
        export(train, Path(folder, "train.txt"))
        export(test, Path(folder, "test.txt"))
    elif mode == "search":
        result["search"] = search(train)
    else:
        result = fit_libsvm(mode, train, test, float(cost), float(gamma))
        for name, package in (("scikit-learn", "sklearn"), ("onedal", "sklearnex")):
            # A peer that is far behind LIBSVM is stopped, and gets no figure.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                job = pool.apply_async(
                    fit_estimator, (package, mode, train, float(cost), float(gamma))
                )
                job.wait(20 + 3 * result["libsvm"])
                result[name] = job.get() if job.ready() else float("inf")
    print(json.dumps({key: value for key, value in result.items() if value != float("inf")}))


if __name__ == "__main__":
    main()
