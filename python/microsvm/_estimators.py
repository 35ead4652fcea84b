"""The estimators."""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from . import _inputs, _native
from ._base import Estimator, Targets
from .errors import DataError


def _commonest(estimator: Estimator, X: Any) -> NDArray[Any]:
    """Each row's class, or the one that most of a recording's windows have."""
    model = estimator._fitted()
    if not model.takes_recordings():
        return estimator._answers(model.predict(estimator._cells(X), "answers"))
    return estimator._answers(estimator._predict(X, "votes").argmax(axis=1))


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
    """Names the class of a row, a take or a recording, exactly as the device will.

    Each parameter is the flag of `microsvm train` with its name, and None is that flag's default.
    `C`, `tol` and `random_state` are `--cost`, `--tolerance` and `--seed`. `progress` is True, or
    a function that is given a stage's name and the part of it done.

    >>> model = Classifier(budget="4KiB").fit(X, y)
    >>> model.export("microsvm/", to="c", core="m4f")
    """

    _task: ClassVar[str] = "classify"

    C: float | None = None
    class_weight: str | Mapping[Any, float] | None = None
    metric: str | None = None
    probability: bool = False
    min_confidence: float | str | None = None
    adaptable: bool = False

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row or take. A recording gets that of most of its windows."""
        return _commonest(self, X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each of `classes_`; with two, one score that is positive for the second."""
        scores = self._by_class(X, "scores", -np.inf)
        return scores if scores.shape[1] > 2 else (scores[:, 1] - scores[:, 0]) / 2

    @available_if(lambda self: self.probability or self.min_confidence is not None)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`."""
        parts = self._by_class(X, "probabilities", 0.0)
        # The device rounds each to 15 bits.
        return np.asarray(parts / parts.sum(axis=1, keepdims=True))

    def unsure(self, X: Any) -> NDArray[np.bool_]:
        """Whether each prediction is less probable than `min_confidence`."""
        return self._predict(X, "unsure")[:, 0] > 0.5

    def adapt(self, X: Any, y: ArrayLike) -> "Classifier":
        """A copy that has learned these examples as the device would. y may have new classes."""
        adapted, model = copy.copy(self), self._adapted(self._data(X, y))
        labels = np.concatenate([self.classes_, self._column(y)])
        adapted._adopt(model, self._names, np.unique(labels))
        return adapted

    def _by_class(self, X: Any, wanted: str, absent: float) -> NDArray[np.float64]:
        """In the order of `classes_`, some of which may have had no weight in training."""
        found = self._predict(X, wanted)
        columns = np.full((len(found), len(self.classes_)), absent)
        columns[:, self._places[: found.shape[1]]] = found
        return columns

    def _targets(self, y: ArrayLike | None) -> tuple[NDArray[Any], Targets]:
        labels = self._column(y)
        distinct, coded = _inputs.coded(labels)
        if labels.dtype.kind not in "iubU":
            with _inputs.as_data_errors():
                check_classification_targets(distinct)
        return distinct, coded

    def _adopt(
        self, model: _native.Model, names: list[str] | None, classes: NDArray[Any] | None
    ) -> None:
        super()._adopt(model, names, classes)
        own = model.classes()
        if classes is None:
            # A file keeps labels as text.
            are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in own)
            classes = np.unique([int(name) for name in own] if are_whole else own)
        places = {str(label): place for place, label in enumerate(classes)}
        self.classes_, self._places = classes, np.array([places[name] for name in own])
        self._labels = classes[self._places]

    def _answers(self, found: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self._labels[found.astype(np.intp)])


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):
    """Predicts a number, exactly as the device will. The parameters are as for `Classifier`.

    `missing="none"` says that no target is a code for a missing value, however far out it lies.
    """

    _task: ClassVar[str] = "regress"

    C: float | None = None
    epsilon: float | None = None
    missing: Literal["none"] | None = None

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The value for each row or take. A recording gets the mean of its windows'."""
        return self._predict(X, "answers")[:, 0]

    def _targets(self, y: ArrayLike | None) -> tuple[None, Targets]:
        with _inputs.as_data_errors():
            return None, self._column(y).astype(float)


@dataclass(kw_only=True, eq=False, repr=False)
class AnomalyDetector(OutlierMixin, Estimator):
    """Learns what is normal from X alone. The parameters are as for `Classifier`.

    As in scikit-learn, 1 is normal and -1 an anomaly, in predictions and in the y of `evaluate`.
    """

    _task: ClassVar[str] = "anomaly"

    false_alarms: float | str | None = None
    adaptable: bool = False

    def predict(self, X: Any) -> NDArray[np.int64]:
        """1 or -1 for each row or take. A recording gets that of most of its windows."""
        return _commonest(self, X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Above zero for what is normal."""
        return self._predict(X, "scores")[:, 0]

    def why(self, X: Any) -> list[list[tuple[str, float]]]:
        """For each row or window, the features furthest from normal, in standard deviations."""
        return self._fitted().why(self._data(X))

    def adapt(self, X: Any) -> "AnomalyDetector":
        """A copy that has learned X as what is normal, as the device would."""
        adapted = copy.copy(self)
        adapted._adopt(self._adapted(self._data(X)), self._names, None)
        return adapted

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """The same as `decision_function`, since the threshold is part of the model."""
        return self.decision_function(X)

    def _targets(self, y: ArrayLike | None) -> tuple[None, None]:
        return None, None

    def _test_targets(self, y: ArrayLike) -> Targets:
        labels = self._column(y)
        if not np.isin(labels, (1, -1)).all():
            raise DataError("y must be 1 for what is normal and -1 for an anomaly")
        return ["normal", "anomaly"], (labels == -1).astype(np.int64)

    def _normal(self) -> list[str]:
        return ["normal"]

    def _adopt(
        self, model: _native.Model, names: list[str] | None, classes: NDArray[Any] | None
    ) -> None:
        super()._adopt(model, names, classes)
        self.offset_ = 0.0

    def _answers(self, found: NDArray[Any]) -> NDArray[np.int64]:
        return np.where(found == 0, 1, -1)


def adopt(
    model: _native.Model, classes: NDArray[Any] | None = None
) -> Classifier | Regressor | AnomalyDetector:
    """The fitted estimator for a model that was made elsewhere."""
    facts, names = json.loads(model.facts()), model.inputs()
    estimator: Classifier | Regressor | AnomalyDetector
    if facts["task"] == "classify":
        estimator = Classifier(probability=facts["probability"])
    else:
        estimator = Regressor() if facts["task"] == "regress" else AnomalyDetector()
    estimator._adopt(model, None if names == _inputs.numbered(len(names)) else names, classes)
    return estimator


def load(path: str | PathLike[str]) -> Classifier | Regressor | AnomalyDetector:
    """Opens a model file, as `save` or the command wrote it."""
    return adopt(_native.Model.open(path))
