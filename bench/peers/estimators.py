"""Times microsvm's Classifier and scikit-learn's SVC on one table, and prints a JSON object.

Usage: estimators.py classify TRAIN TEST C GAMMA
"""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import pandas as pd
from microsvm import Classifier
from sklearn.svm import SVC

from peers import load, seconds


def microseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(300):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def main() -> None:
    warnings.simplefilter("ignore")
    (X, y), (test, truth) = load(sys.argv[2], sys.argv[3], regression=False)
    settings = {"C": float(sys.argv[4]), "gamma": float(sys.argv[5])}
    ours, theirs = Classifier(**settings), SVC(**settings)
    row = test[:1]
    result: dict[str, object] = {"rows": len(X), "features": X.shape[1]}
    for name, model in (("ours", ours), ("theirs", theirs)):
        result[name] = {
            "fit": seconds(partial(model.fit, X, y)),
            "predict": seconds(partial(model.predict, test)),
            "row": microseconds(partial(model.predict, row)),
            "accuracy": 100 * model.score(test, truth),
        }
    frame = pd.DataFrame(X).add_prefix("f")
    one = frame[:1]
    ours.fit(frame, y)
    result["frame_row"] = microseconds(lambda: ours.predict(one))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
