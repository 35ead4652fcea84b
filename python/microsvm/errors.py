"""What microsvm raises and warns of."""


class Error(Exception):
    """The base of microsvm's exceptions."""


class SettingError(Error, ValueError):
    """A parameter is out of range, or contradicts another."""


class DataError(Error, ValueError):
    """The data do not suit the task or the model."""


class BudgetError(Error, ValueError):
    """No model fits the limits. The message says what would."""


class ModelError(Error, ValueError):
    """A model is damaged, too new, or of a kind that cannot be converted."""


class TrainingError(Error, RuntimeError):
    """The solver found no solution, or no fixed-point form agrees with it."""


class ToolError(Error, RuntimeError):
    """Firmware could not be built or run, or gave other results than the host."""


class OutputError(Error, OSError):
    """A file cannot be written there, or would replace one that microsvm did not write."""


class Advice(UserWarning):
    """Something to know about a result, such as a class that is mostly missed."""
