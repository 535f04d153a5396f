"""Files that hold only class names: one name on each line, or a data yaml."""

import os
import re
from collections.abc import Sequence

from ..core.errors import ConfigError
from ..core.spans import line_ending
from ..core.text import BOM
from ..dataset.class_names import are_numbered, names_in_text
from ..dataset.data_files import parse_data_yaml
from ..dataset.paths import suffix_of
from .model import ClassCount, Config, Editor
from .source import Source

_NAME = re.compile(r"[^=(){}\[\];#]{1,100}")
_SAYS_SO = re.compile("name|label|class", re.IGNORECASE)


def read_names(source: Source) -> Config | None:
    """Read a file as class names, if it is such a file."""
    text = source.plain_text().removeprefix(BOM)
    suffix = suffix_of(source.path)
    if suffix in (".yaml", ".yml") and re.search(r"(?m)^names *:", text):
        names = parse_data_yaml(text, source.path, ConfigError).names
        editor = None  # a data yaml says what the labels mean
        hint = "It looks like a data yaml, which goes after --labels."
    else:
        names = names_in_text(text)
        is_plain = all(map(_NAME.fullmatch, filter(None, names))) and re.search(r"[^\W\d]", text)
        if suffix != ".names" and not (suffix in (".txt", ".labels") and is_plain):
            return None
        editor = Editor(with_names=_with_names, classes="by hand")
        hint = "`compare` takes it beside a model."
    if not names:
        return None
    return Config(
        path=source.path,
        format="names",
        purpose="names",
        trainer_record=source.any_trainer(),
        options=source.options,
        text=source.text,
        refusal=ConfigError(f"This holds class names, and no anchors. {hint}", source.path),
        stated_classes=ClassCount(len(names)),
        names=names,
        needs_all_names=True,
        editor=editor,
    )


def _with_names(config: Config, names: Sequence[str]) -> str | None:
    """Write one name on each line, with its id if the lines had theirs."""
    text = config.text
    is_meant = _SAYS_SO.search(os.path.basename(config.path)) or set(names) & set(config.names or ())
    if not is_meant or not all(name.isprintable() and name == name.strip() for name in names):
        return None
    if are_numbered([line for line in text.removeprefix(BOM).splitlines() if line]):
        names = [f"{index} {name}" for index, name in enumerate(names)]
    mark = BOM if text.startswith(BOM) else ""
    return mark + line_ending(text, 0).join(names) + text[len(text.rstrip()) :]
