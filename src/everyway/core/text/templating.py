"""HTML from the `templates` folder of a package, which may include those of this one."""

import base64
import io
import re
import warnings
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def is_ours(beginning: bytes) -> bool:
    """Whether a file that begins so is empty, or is a page that everyway wrote."""
    return bool(re.match(rb"(<!doctype html>\s*)?<!-- Written by everyway|\Z", beginning))


def _data_url(picture: Any) -> str:
    import matplotlib

    out = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "everyway"}), warnings.catch_warnings():
        # Text stays text in these pictures, so it is the browser's fonts that count.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        picture.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name in frame if not frame[name].astype(str).str.fullmatch("[-0-9,.]+").all()]


@cache
def templates(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("everyway.core.text")])
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    found.filters |= {"data_url": _data_url, "text_columns": _text_columns}
    found.tests["table"] = lambda content: isinstance(content, pd.DataFrame)
    return found


def render(package: str, template: str, **values: Any) -> Markup:
    return Markup(templates(package).get_template(template).render(values))
