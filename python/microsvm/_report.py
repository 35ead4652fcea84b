"""The report, as a notebook shows it."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike

from . import _inputs, _native


@dataclass(frozen=True)
class Report:
    """One web page. A notebook shows it when it is a cell's value."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Writes the page. `force` lets it replace a file that microsvm did not write."""
        _native.Model.save_report(path, self.html, _inputs.keywords(force=force))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width:100%;height:48em;border:0"
        page = escape(self.html)
        return f'<iframe title="microsvm report" sandbox style="{style}" srcdoc="{page}"></iframe>'
