"""HTML from the `templates` folder of a package, which may include those of this one."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


@cache
def templates(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("everyway.core.text")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(package: str, template: str, **values: Any) -> Markup:
    return Markup(templates(package).get_template(template).render(values))
