"""Arrays, DataFrames and keywords, in the forms that the native module takes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from .errors import DataError, Error

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
MOST_CHANNELS = 32


def keywords(**given: object) -> list[tuple[str, str | None]]:
    """Values as the command line spells them. None and False are left out."""

    def text(value: object) -> str | None:
        if isinstance(value, list | tuple | np.ndarray):
            return ",".join(map(str, value))
        return None if value is True or value is np.True_ else str(value)

    return [
        (name, text(value))
        for name, value in given.items()
        if value is not None and value is not False and value is not np.False_
    ]


@contextmanager
def as_data_errors() -> Iterator[None]:
    """Gives the complaints of scikit-learn's checks our type."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, Error):
            raise
        raise DataError(*error.args) from None


def is_frame(X: object) -> bool:
    return hasattr(X, "iloc") and hasattr(X, "columns")


def column_names(X: Any) -> list[str] | None:
    names = X.columns.tolist() if is_frame(X) else []
    if not names or not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        raise DataError(f"two columns have the same name, among {names}")
    return names


def numbered(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def are_recordings(X: Any) -> bool:
    """Whether X has three dimensions, the last of which may be ragged."""
    if isinstance(X, np.ndarray) and X.dtype != object:
        return X.ndim == 3
    is_list = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return is_list and len(X) > 0 and np.ndim(X[0]) == 2


def recordings(X: Any, names: Sequence[str] | None) -> tuple[list[NDArray[Any]], list[str] | None]:
    """Each recording as samples by channels, and the channels' names if there are any."""
    if is_frame(X):
        raise DataError(
            "give recordings as a list, of DataFrames or of arrays of channels by samples:"
            " [X] for one, or [rows[channels] for _, rows in X.groupby('recording')]"
        )
    if isinstance(X, str | PathLike):
        raise DataError("X is a path: read the file first, or give it to the microsvm command")
    found = []
    for place, recording in enumerate(X):
        own = column_names(recording)
        if own is not None:
            names = own if place == 0 and names is None else names
            if names is not None and own != list(names):
                if absent := [name for name in names if name not in own]:
                    raise DataError(f"recording {place} lacks the channels {absent}")
                recording = recording[list(names)]
        try:
            values = np.asarray(recording, dtype=np.float32)
        except ValueError as error:
            raise DataError(
                f"recording {place} must hold only its channels, as numbers: {error}"
            ) from None
        if values.ndim not in (1, 2):
            raise DataError(f"recording {place} has {values.ndim} dimensions, not one or two")
        found.append(values if is_frame(recording) else np.atleast_2d(values).T)
        if found[-1].shape[1] != found[0].shape[1]:
            raise DataError(
                f"recording {place} has {found[-1].shape[1]} channels and the first has"
                f" {found[0].shape[1]}: an array is channels by samples"
            )
    if found and found[0].shape[1] > MOST_CHANNELS:
        raise DataError(
            f"the recordings have {found[0].shape[1]} channels and the limit is {MOST_CHANNELS}:"
            " an array is channels by samples, so transpose one that has a row for each sample"
        )
    if not found:
        raise DataError("there are no recordings")
    return found, None if names is None else list(names)


def matrix(X: Any) -> NDArray[Any]:
    """Rows of floats, in which NaN is a missing cell."""
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in FLOATS and X.size and X.flags.aligned:
        return X
    with as_data_errors():
        checked = check_array(X, dtype=FLOATS, ensure_all_finite="allow-nan", input_name="X")
    return np.asarray(checked if checked.flags.aligned else checked.copy())


def table(
    X: Any, levels: Mapping[int, Sequence[str]] | None = None
) -> tuple[NDArray[Any], Mapping[int, Sequence[str]]]:
    """The cells, and each category's levels: those given, or else its values in order.

    A level that is not among those given gets the number after the last, which a model calls
    unfamiliar.
    """
    if not is_frame(X):
        if levels:
            raise DataError("this model has categories, so give it a DataFrame")
        return matrix(X), {}
    if not levels and X.size:
        cells = X.to_numpy()
        is_plain = levels is not None or all(dtype.kind != "O" for dtype in X.dtypes)
        if is_plain and cells.dtype.kind in "fiub":
            return matrix(cells if cells.dtype in FLOATS else cells.astype(float)), {}
    cells, found = np.empty(X.shape), {}
    for place, (name, column) in enumerate(X.items()):
        is_text = column.dtype.kind == "O" and column.infer_objects().dtype.kind == "O"
        if is_text if levels is None else place in levels:
            codes, values = column.factorize()
            own = [str(value) for value in values]
            found[place] = sorted(set(own)) if levels is None else list(levels[place])
            numbers = {level: number for number, level in enumerate(found[place])}
            known = [numbers.get(level, len(numbers)) for level in own]
            cells[:, place] = np.array([*known, np.nan])[codes]
        elif column.dtype.kind in "mMc":
            raise DataError(f"`{name}` is of the type {column.dtype}: drop it, or make it a float")
        else:
            try:
                cells[:, place] = column.to_numpy(dtype=float, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise DataError(f"`{name}` must hold numbers: {error}") from None
    return matrix(cells), found


def coded(values: NDArray[Any]) -> tuple[NDArray[Any], tuple[list[str], NDArray[np.int64]]]:
    """The distinct values, and then their names with each row's place among them."""
    try:
        distinct, codes = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise DataError(
            f"labels and groups must be of one type, and none missing: {error}"
        ) from None
    return distinct, ([str(value) for value in distinct], codes.astype(np.int64, copy=False))
