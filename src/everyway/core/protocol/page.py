"""One solution for a person to look at: as text, as a web page, or as that page within a notebook."""

import os
from contextlib import suppress
from pathlib import Path

from everyway.core.errors import InputError
from everyway.core.protocol.presenter import Shown
from everyway.core.text.templating import is_ours, render


class Page:
    def __init__(self, shown: Shown) -> None:
        self._shown = shown

    def __repr__(self) -> str:
        return f"{self._shown.title}\n\n{self._shown.text}"

    def _repr_html_(self) -> str:
        """A frame of its own keeps the page's styles, keys and scripts from the notebook and from other pages."""
        return str(render("everyway.core.text", "framed.html", title=self._shown.title, page=self._html(framed=True)))

    def _html(self, **more: bool) -> str:
        title, text, exhibits = self._shown.title, self._shown.text, self._shown.exhibits()
        return str(render("everyway.core.text", "solution.html", title=title, text=text, exhibits=exhibits, **more))

    def save(self, file: str | os.PathLike[str]) -> Path:
        """Write the page, which works offline, and give its path. No file is replaced but one that everyway wrote.

        A name with no suffix gets `.html`, without which a browser would show the page's source.
        """
        path = Path(file).expanduser()
        if not (path.suffix or path.exists()):
            file = path = path.with_suffix(".html")
        try:
            with suppress(FileNotFoundError), path.open("rb") as earlier:
                if not is_ours(earlier.read(1000)):
                    raise InputError(f"{file} was not written by everyway, and would be replaced; move it away.")
            path.write_text(self._html(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}.") from error
        return path
