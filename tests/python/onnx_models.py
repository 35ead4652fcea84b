"""Trains scikit-learn models on train.csv in the current folder and converts them to ONNX.

Each model goes to NAME.onnx. What scikit-learn says about test.csv goes to expected.json, with
the words that must be in the refusal of each model that cannot be imported.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

TRAIN, TEST = (np.loadtxt(f"{name}.csv", delimiter=",", skiprows=1) for name in ("train", "test"))
FOUR = TRAIN[:, -1].astype(int)
TWO = FOUR % 2
WORDS = np.array(["walk", "idle", "run"])[FOUR % 3]
VALUES = np.sin(TRAIN[:, 0] / TRAIN[:, 0].std()) + TRAIN[:, 1] / TRAIN[:, 1].std()


def convert(name: str, steps: list[Any], targets: object, dtype: str, **options: object) -> object:
    """Saves the fitted pipeline of these steps, and returns it."""
    model = make_pipeline(*steps).fit(TRAIN[:, :-1], targets)
    graph = to_onnx(model, TRAIN[:1, :-1].astype(dtype), options={id(steps[-1]): options})
    Path(f"{name}.onnx").write_bytes(graph.SerializeToString())
    return model


def answers(model: Any) -> dict[str, object]:  # noqa: ANN401
    """Predictions, and scores or probabilities as microsvm lays them out."""
    rows, estimator = TEST[:, :-1], model[-1]
    found = {"predictions": model.predict(rows).tolist()}
    if hasattr(model, "predict_proba"):
        found["probabilities"] = model.predict_proba(rows).ravel().tolist()
    if hasattr(model, "decision_function"):
        estimator.decision_function_shape = "ovo"
        scores = model.decision_function(rows)
        if scores.ndim == 1 and isinstance(estimator, LinearSVC):
            scores = np.stack([-scores, scores], axis=1)
        elif scores.ndim == 1 and not isinstance(estimator, OneClassSVM):
            scores = -scores
        found["scores"] = scores.ravel().tolist()
    return found


def accepted() -> dict[str, object]:
    single, double = "float32", "float64"
    poly = {"kernel": "poly", "degree": 2, "coef0": 1.0}
    calibrated = {"probability": True, "random_state": 0}
    cases: dict[str, tuple[list[Any], object, str, dict[str, object]]] = {
        "bare": ([SVC()], TWO, single, {}),
        "two": ([StandardScaler(), SVC()], 5 - 6 * TWO, single, {"zipmap": False}),
        "ovr": ([MinMaxScaler((-1, 2)), SVC(**poly)], FOUR, single, {}),
        "ovo": ([RobustScaler(), NuSVC(decision_function_shape="ovo")], FOUR, single, {}),
        "words": ([MaxAbsScaler(), SVC(kernel="linear", C=10)], WORDS, single, {}),
        "sigmoid": ([StandardScaler(), SVC(kernel="sigmoid", gamma=0.05)], TWO, double, {}),
        "chain": ([RobustScaler(), MinMaxScaler(), MaxAbsScaler(), SVC()], FOUR, double, {}),
        "chances_two": ([StandardScaler(), SVC(**calibrated)], TWO, single, {"zipmap": "columns"}),
        "chances": ([StandardScaler(), NuSVC(**calibrated)], WORDS, single, {}),
        "svr": ([StandardScaler(), SVR()], VALUES, single, {}),
        "nu_svr": ([StandardScaler(with_mean=False), NuSVR(kernel="linear")], VALUES, double, {}),
        "linear_svr": ([StandardScaler(), LinearSVR(random_state=0)], VALUES, single, {}),
        "one_class": ([StandardScaler(), OneClassSVM(nu=0.2)], None, single, {}),
        "linear_two": ([StandardScaler(), LinearSVC()], TWO, single, {}),
        "linear": ([MinMaxScaler(), LinearSVC()], FOUR, single, {}),
    }
    mirror = StandardScaler()
    found: dict[str, object] = {
        name: answers(convert(name, steps, targets, dtype, **options))
        for name, (steps, targets, dtype, options) in cases.items()
    }
    # No scaler fits a negative factor, so one is put in afterwards.
    model: Any = convert("mirrored", [mirror, SVC()], FOUR, single)
    mirror.scale_[1] *= -1
    graph = to_onnx(model, TRAIN[:1, :-1].astype(single))
    Path("mirrored.onnx").write_bytes(graph.SerializeToString())
    return found | {"mirrored": answers(model)}


def calibrated_apart() -> dict[str, object]:
    """Two classes keep their calibration. More vote, as the SVC inside does."""
    cases: dict[str, tuple[object, dict[str, object]]] = {
        "platt": (5 - 6 * TWO, {}),
        "platt_words": (np.array(["walk", "idle"])[TWO], {"zipmap": False}),
        "platt_three": (WORDS, {}),
        "platt_four": (FOUR, {"zipmap": False}),
    }
    found: dict[str, object] = {}
    for name, (targets, options) in cases.items():
        steps = [StandardScaler(), CalibratedClassifierCV(SVC(), ensemble=False)]
        model: Any = convert(name, steps, targets, "float32", **options)
        inner = model[-1].calibrated_classifiers_[0].estimator
        votes = inner.predict(model[0].transform(TEST[:, :-1])).tolist()
        found[name] = answers(model) | {"votes": votes}
    return found


def refused() -> dict[str, str]:
    cases: dict[str, tuple[list[Any], str]] = {
        "pca": ([PCA(2), SVC()], "`MatMul`"),
        "normalizer": ([Normalizer(), SVC()], "`ReduceSumSquare`"),
        "clip": ([MinMaxScaler(clip=True), SVC()], "`Clip`"),
        "tree": ([DecisionTreeClassifier()], "`TreeEnsembleClassifier`"),
        "logistic": ([StandardScaler(), LogisticRegression()], "post_transform"),
        "several": ([StandardScaler(), OneVsRestClassifier(LinearSVC())], "node `"),
        "degree": ([MaxAbsScaler(), SVC(kernel="poly", degree=11, max_iter=99)], "degree 11"),
        "ensemble": ([CalibratedClassifierCV(SVC(), ensemble=True)], "ensemble=False"),
        "isotonic": ([CalibratedClassifierCV(SVC(), method="isotonic", ensemble=False)], "node `"),
        "flat": ([SVC(gamma=0.0)], "gamma 0"),
    }
    for name, (steps, _) in cases.items():
        convert(name, steps, FOUR, "float32")
    return {name: words for name, (_, words) in cases.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    expected = {"accepted": accepted(), "calibrated": calibrated_apart(), "refused": refused()}
    Path("expected.json").write_text(json.dumps(expected))
