"""Support vector machines for microcontrollers, as scikit-learn estimators."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from .errors import (
    Advice,
    BudgetError,
    DataError,
    Error,
    ModelError,
    OutputError,
    SettingError,
    ToolError,
    TrainingError,
)

if TYPE_CHECKING:
    from ._convert import from_sklearn
    from ._estimators import AnomalyDetector, Classifier, Regressor, load
    from ._report import Report

__all__ = [
    "Advice",
    "AnomalyDetector",
    "BudgetError",
    "Classifier",
    "DataError",
    "Error",
    "ModelError",
    "OutputError",
    "Regressor",
    "Report",
    "SettingError",
    "ToolError",
    "TrainingError",
    "from_sklearn",
    "load",
]
__version__ = _native.VERSION

_native.use_prebuilt(Path(__file__).with_name("runtimes"))

if not TYPE_CHECKING:
    # The command imports this package too, and should not wait a second for scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'microsvm' has no attribute {name!r}")
        module = {"from_sklearn": "._convert", "Report": "._report"}.get(name, "._estimators")
        return globals().setdefault(name, getattr(import_module(module, __name__), name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
