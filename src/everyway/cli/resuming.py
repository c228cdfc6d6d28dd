"""The command that resumes a dataset, made from its manifest."""

import json
import shlex
from typing import Any

from everyway.cli.options import Parameter, flag, maker, parameters
from everyway.core import registry
from everyway.core.errors import InputError, ResultError
from everyway.runner.prepare import stored_header
from everyway.store.layout import Dataset, Store


def resume_command(store: Store, dataset: Dataset) -> str | None:
    """None if only a script can resume it, or nothing says what it is."""
    try:
        header = stored_header(dataset)
        family = header and registry.family(header.puzzle["kind"])
    except (InputError, ResultError):
        return None
    if not header or not family or family.kind not in registry.kinds() or (header.tree and header.tree["subclass"]):
        return None
    words = ["everyway", family.kind]
    for one in parameters(maker(family)):
        words += _typed(one, header.puzzle["options"].get(one.about.field or one.name))
    mode = [] if header.mode == "all" else [flag(header.mode)]
    return shlex.join([*words, *mode, "--name", dataset.name, "--out", str(store)])


def _typed(one: Parameter, value: Any) -> list[str]:
    if value is None or (value == [] and one.default is None):
        return []
    if one.takes(bool):
        return [] if value == one.default else [flag(one.name if value else f"no_{one.name}")]
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    text = text.strip("[]") if isinstance(value, list) and one.takes(str) else text
    return [text] if one.about.positional else [flag(one.name), text]
