"""Reads the attributes of a fitted scikit-learn SVM."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import preprocessing, svm
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from . import _inputs, _native
from ._base import _new_data
from ._estimators import AnomalyDetector, Classifier, Regressor, adopt
from .errors import DataError, ModelError, SettingError

TASKS = {
    svm.SVC: "classify",
    svm.NuSVC: "classify",
    svm.LinearSVC: "classify",
    svm.SVR: "regress",
    svm.NuSVR: "regress",
    svm.LinearSVR: "regress",
    svm.OneClassSVM: "anomaly",
}


def from_sklearn(
    estimator: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    budget: int | str | None = None,
    flash: int | str | None = None,
    ram: int | str | None = None,
    max_instructions: int | None = None,
    core: str | None = None,
    precision: str | None = None,
    random_state: int | None = None,
) -> Classifier | Regressor | AnomalyDetector:
    """Converts a fitted SVM, a Pipeline of scalers that ends in one, or a search's best.

    X holds raw inputs like those that the device will meet. Fixed point and any limit need them;
    without them the model stays f32. A limit also learns from y, if that is given.
    """
    check_is_fitted(estimator)
    estimator = getattr(estimator, "best_estimator_", estimator)
    *scalers, last = _steps(estimator)
    if type(last) not in TASKS:
        known = ", ".join(kind.__name__ for kind in TASKS)
        raise ModelError(f"{type(last).__name__} cannot be converted: give one of {known}")
    if getattr(last, "break_ties", False):
        raise ModelError("break_ties cannot be converted: a device gives a tie to the first class")
    if X is None and precision == "fixed":
        raise SettingError("fixed point needs X, to find the inputs' range and check the result")

    task, classes = TASKS[type(last)], getattr(last, "classes_", None)
    names = getattr((*scalers, last)[0], "feature_names_in_", None)
    given = {
        "names": None if names is None else list(names),
        "scalers": [_scaler(step) for step in scalers],
        "classes": [] if classes is None else [str(label) for label in classes],
        **_machine(last),
    }
    data = None
    if X is not None:
        kind = Regressor() if task == "regress" else Classifier()
        targets = None if y is None or task == "anomaly" else kind._targets(y)[1]
        data, own = _new_data(X, False, targets, y, None, None)
        if None not in (own, given["names"]) and own != given["names"]:
            raise DataError(f"X has the columns {own}, and the model takes {given['names']}")
    keywords = _inputs.keywords(
        task=task,
        budget=budget,
        flash=flash,
        ram=ram,
        max_instructions=max_instructions,
        core=core,
        precision=precision,
        random_state=random_state,
    )
    return adopt(_native.convert(given, data, keywords), classes)


def _steps(step: Any) -> list[Any]:
    if isinstance(step, Pipeline):
        return [inner for _, own in step.steps for inner in _steps(own)]
    return [] if step in (None, "passthrough") else [step]


def _scaler(step: Any) -> list[tuple[float, float]]:
    """Each feature's factor and offset."""
    kind = type(step)
    if getattr(step, "clip", False):
        raise ModelError(f"a {kind.__name__} with clip=True cannot be converted")
    if kind is preprocessing.MinMaxScaler:
        return list(zip(step.scale_, step.min_, strict=True))
    if kind is preprocessing.StandardScaler:
        centres = step.mean_ if step.with_mean else None
    elif kind in (preprocessing.RobustScaler, preprocessing.MaxAbsScaler):
        centres = getattr(step, "center_", None)
    else:
        raise ModelError(
            f"{kind.__name__} cannot be converted: only StandardScaler, MinMaxScaler,"
            " MaxAbsScaler and RobustScaler can come before the SVM"
        )
    spreads = np.ones(step.n_features_in_) if step.scale_ is None else step.scale_.astype(float)
    return list(zip(1 / spreads, -(0 if centres is None else centres) / spreads, strict=True))


def _machine(fitted: Any) -> dict[str, Any]:
    def dense(matrix: Any) -> Any:
        values = matrix.toarray() if hasattr(matrix, "toarray") else matrix
        return np.atleast_2d(np.asarray(values, dtype=float))

    if hasattr(fitted, "support_vectors_"):
        kernel, vectors = str(fitted.kernel), dense(fitted.support_vectors_)
        coefficients, sizes = dense(fitted.dual_coef_), fitted.n_support_.tolist()
    else:
        kernel, vectors = "linear", dense(fitted.coef_)
        coefficients, sizes = np.eye(len(vectors)), []
    return {
        "kernel": kernel,
        # Only this attribute has the number that "scale" and "auto" stand for.
        "gamma": getattr(fitted, "_gamma", 0.0),
        "degree": getattr(fitted, "degree", 1),
        "coef0": getattr(fitted, "coef0", 0.0),
        "vectors": vectors,
        "class_sizes": sizes,
        "coefficients": coefficients,
        "intercepts": np.broadcast_to(
            fitted.intercept_, np.shape(fitted.intercept_) or len(vectors)
        ).tolist(),
    }
