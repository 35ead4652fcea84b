"""What the three estimators share."""

import json
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from . import _inputs, _native
from ._report import Report
from .errors import Advice, DataError, SettingError

if TYPE_CHECKING:
    from typing_extensions import Self

Progress: TypeAlias = Callable[[str, float], object]
Targets: TypeAlias = tuple[list[str], NDArray[np.int64]] | NDArray[np.float64]


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """Each parameter is the flag of `microsvm train` with its name; None is that flag's default."""

    _task: ClassVar[str]

    budget: int | str | None = None
    flash: int | str | None = None
    ram: int | str | None = None
    max_instructions: int | None = None
    core: str | None = None
    precision: str | None = None
    counts_per_unit: float | Sequence[float] | None = None
    window: int | str | None = None
    hop: int | None = None
    takes: bool = False
    rate: float | None = None
    tilt: float | None = None
    features: str | Sequence[str] | None = None
    segments: int | None = None
    reject: float | str | None = None
    folds: str | None = None
    kernel: str | None = None
    gamma: float | None = None
    degree: int | None = None
    coef0: float | None = None
    nu: float | None = None
    tol: float | None = None
    scale: str | None = None
    cache: int | str | None = None
    random_state: int | None = None
    progress: bool | Progress = False

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Self":
        """Trains, and tunes whatever is not given.

        X is a table of rows by features, or recordings: an array of recordings by channels by
        samples, or a list of arrays or DataFrames of any lengths. `groups` says whose each row or
        recording is, so that validation keeps a subject's data together.
        """
        settings = {name: getattr(self, name) for name in self._parameter_names()}
        del settings["progress"]
        is_cut = self.takes or self.window not in (None, 1)
        are_recordings = is_cut or _inputs.are_recordings(X)
        settings["takes"] = self.takes or (are_recordings and not is_cut)
        weights = None
        if isinstance(settings.get("class_weight"), Mapping):
            weights = [(str(key), value) for key, value in settings.pop("class_weight").items()]
        if are_recordings and sample_weight is not None:
            raise SettingError("sample_weight is for tables; for recordings use class_weight")

        classes, targets = self._targets(y)
        data, names = _new_data(X, are_recordings, targets, y, groups, sample_weight)
        keywords = _inputs.keywords(task=self._task, **settings)
        with _Progress(self.progress) as progress:
            model, advice = _native.train(data, keywords, weights, progress)
        self._adopt(model, names, classes)
        for words in advice:
            warnings.warn(words, Advice, stacklevel=2)
        return self

    def predict_windows(self, X: Any) -> dict[str, NDArray[Any]]:
        """For recordings, a row for each window: `prediction`, `recording`, `start` and `end`."""
        found, places = self._fitted().predict_windows(self._data(X), "answers")
        recording, start, end = places.astype(np.intp).reshape(-1, 3).T
        found = self._answers(found)
        return {"prediction": found, "recording": recording, "start": start, "end": end}

    def events(self, X: Any) -> dict[str, NDArray[Any]]:
        """For recordings, a row for each event: `prediction`, `recording`, `start` and `end`."""
        rows = np.array(self._fitted().events(self._data(X)), dtype=np.intp).reshape(-1, 4)
        found, recording, start, end = rows.T
        found = self._answers(found)
        return {"prediction": found, "recording": recording, "start": start, "end": end}

    def unfamiliar(self, X: Any) -> NDArray[np.bool_]:
        """Whether each row is unlike the training data, or most of a recording's windows are."""
        return self._predict(X, "unfamiliar")[:, 0] > 0.5

    def device_features(self, X: Any) -> dict[str, NDArray[np.float32]]:
        """The features that the device computes for each row or window, under their names."""
        values, names = self._fitted().features(self._data(X))
        return dict(zip(names, values.reshape(-1, len(names)).T, strict=True))

    def inspect(self) -> dict[str, Any]:
        """What `microsvm inspect --json` prints; after `fit`, also `validation` and `advice`."""
        return dict(json.loads(self._fitted().facts()))

    def evaluate(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, *, events: bool = False
    ) -> dict[str, Any]:
        """What `microsvm evaluate --json` prints. Recordings are scored window by window."""
        model, data = self._fitted(), self._data(X, y, groups)
        found = dict(json.loads(model.evaluate(data, self._normal())))
        if events:
            found.update(json.loads(model.evaluate_events(data, self._normal())))
        return found

    def report(
        self, X: Any = None, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Report:
        """The page about training, and about any test data. A loaded model needs test data."""
        data = None if X is None else self._data(X, y, groups)
        return Report(self._fitted().report(data, self._normal()))

    def emulate(
        self,
        X: Any,
        core: str | None = None,
        *,
        rows: int | None = None,
        opt_level: str | int | None = None,
        micromath: bool = False,
    ) -> dict[str, Any]:
        """Runs the model in QEMU, and returns what `microsvm emulate --json` prints.

        The core is by default the one that it was trained for, or else m0. A result that differs
        from the host's raises ToolError.
        """
        keywords = _inputs.keywords(
            core=core or self.core, rows=rows, opt_level=opt_level, micromath=micromath
        )
        with _Progress(self.progress) as progress:
            return dict(json.loads(self._fitted().emulate(self._data(X), keywords, progress)))

    def export(
        self,
        path: str | PathLike[str],
        to: str = "c",
        *,
        core: str | None = None,
        float_abi: str | None = None,
        name: str | None = None,
        any_kernel: bool = False,
        address: int | None = None,
        family: str | int | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Does what `microsvm export` does, and returns the files that it wrote."""
        keywords = _inputs.keywords(
            output=fspath(path),
            to=to,
            core=core or self.core,
            float_abi=float_abi,
            name=name,
            any_kernel=any_kernel,
            address=address,
            family=family,
            force=force,
        )
        files, notes = self._fitted().export(keywords)
        for words in notes:
            warnings.warn(words, Advice, stacklevel=2)
        return files

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Writes the model file. `force` lets it replace a file that microsvm did not write."""
        self._fitted().save(path, _inputs.keywords(force=force))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _parameter_names(self) -> list[str]:
        # `get_params` reads the signature anew each time, which a small fit would notice.
        return [name for name in self.__dataclass_fields__ if not name.startswith("_")]

    def _targets(self, y: ArrayLike | None) -> tuple[NDArray[Any] | None, Targets | None]:
        """The classes, if there are any, and y as the native module takes it."""
        raise NotImplementedError

    def _test_targets(self, y: ArrayLike) -> Targets | None:
        return self._targets(y)[1]

    def _answers(self, found: NDArray[Any]) -> NDArray[Any]:
        """The predictions for the native module's numbers."""
        return found

    def _normal(self) -> list[str]:
        return []

    def _column(self, y: ArrayLike | None) -> NDArray[Any]:
        if y is None:
            name = type(self).__name__
            raise DataError(f"{name} requires y to be passed, but the target y is None")
        if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c":
            return y
        with _inputs.as_data_errors():
            return np.asarray(column_or_1d(y, warn=True))

    def _adapted(self, data: _native.Data) -> _native.Model:
        model, notes = self._fitted().adapt(data)
        for words in notes:
            warnings.warn(words, Advice, stacklevel=3)
        return model

    def _adopt(
        self, model: _native.Model, names: list[str] | None, classes: NDArray[Any] | None
    ) -> None:
        self._model, self._names, self._levels = model, names, dict(model.levels())
        self.n_features_in_ = len(model.inputs())
        if names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _fitted(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._model

    def _cells(self, X: Any) -> NDArray[Any]:
        """A table's cells, once it is known to have the model's columns."""
        names = _inputs.column_names(X)
        if names is not None and names != self._names:
            with _inputs.as_data_errors():
                validate_data(self, X, reset=False, skip_check_array=True)
        cells = _inputs.table(X, self._levels)[0]
        if cells.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {cells.shape[1]} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input."
            )
        return cells

    def _data(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> _native.Data:
        """Data for the fitted model."""
        model, targets = self._fitted(), None if y is None else self._test_targets(y)
        names = model.inputs()
        if model.takes_recordings():
            found = _inputs.recordings(X, self._names)[0]
            if found[0].shape[1] != len(names):
                raise DataError(
                    f"the recordings have {found[0].shape[1]} channels and the model takes"
                    f" {len(names)}: give a list, in which an array is channels by samples"
                )
            subjects = _subjects(found, y, groups)
            return _native.Data.recordings(found, names, targets, None, subjects)
        cells, levels = self._cells(X), {names[place]: own for place, own in self._levels.items()}
        subjects = _subjects(cells, y, groups)
        return _native.Data.table(cells, names, levels, targets, None, subjects, None)

    def _predict(self, X: Any, wanted: str) -> NDArray[np.float64]:
        """A row of numbers for each row, or for each recording as the mean of its windows."""
        model = self._fitted()
        if not model.takes_recordings():
            cells = self._cells(X)
            return model.predict(cells, wanted).reshape(len(cells), -1)
        found, places = model.predict_windows(self._data(X), wanted)
        counts = np.bincount(places[::3].astype(np.intp), minlength=len(X))
        if not counts.all():
            raise DataError(f"recording {counts.argmin()} is shorter than the model's window")
        sums = np.add.reduceat(found.reshape(counts.sum(), -1), counts.cumsum() - counts)
        return np.asarray(sums / counts[:, None])


def _subjects(
    rows: Any, y: ArrayLike | None, groups: ArrayLike | None
) -> tuple[list[str], NDArray[np.int64]] | None:
    """The groups, once they and y are known to have an entry for each row."""
    columns = [np.asarray(column) for column in (y, groups) if column is not None]
    if any(column.shape[:1] != (len(rows),) for column in columns):
        with _inputs.as_data_errors():
            check_consistent_length(rows, *columns)
    return None if groups is None else _inputs.coded(columns[-1].reshape(len(rows)))[1]


def _new_data(
    X: Any,
    are_recordings: bool,
    targets: Targets | None,
    y: ArrayLike | None,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> tuple[_native.Data, list[str] | None]:
    """Data to train on, and the inputs' names if X gives them."""
    y = None if targets is None else y
    label = name if isinstance(name := getattr(y, "name", None), str) else None
    if are_recordings:
        found, names = _inputs.recordings(X, None)
        inputs, subjects = names or _inputs.numbered(found[0].shape[1]), _subjects(found, y, groups)
        return _native.Data.recordings(found, inputs, targets, label, subjects), names
    (cells, by_place), names = _inputs.table(X), _inputs.column_names(X)
    inputs, subjects = names or _inputs.numbered(cells.shape[1]), _subjects(cells, y, groups)
    if len(cells) == 1:
        raise DataError("X has 1 sample, and training needs at least two")
    levels = {inputs[place]: own for place, own in by_place.items()}
    weights = None if sample_weight is None else np.array(sample_weight, dtype=float)
    if weights is not None and weights.ndim != 1:
        raise DataError("sample_weight must have one dimension")
    if weights is not None and not weights.any():
        raise DataError("every weight in sample_weight is zero")
    return _native.Data.table(cells, inputs, levels, targets, label, subjects, weights), names


class _Progress:
    """Gives the caller's function, or for True one that keeps a line on standard error."""

    def __init__(self, wanted: bool | Progress) -> None:
        self.wanted = wanted

    def __enter__(self) -> Progress | None:
        return self.wanted if callable(self.wanted) else self.show if self.wanted else None

    def __exit__(self, *_: object) -> None:
        if self.wanted is True:
            print(f"\r{'':16}\r", end="", file=sys.stderr, flush=True)

    @staticmethod
    def show(stage: str, done: float) -> None:
        print(f"\r{stage:11}{done:5.0%}", end="", file=sys.stderr, flush=True)
