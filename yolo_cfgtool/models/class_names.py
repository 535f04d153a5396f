"""Files that hold only class names: one name on each line, or a data yaml."""

import os
import re
from collections.abc import Sequence
from typing import TypeVar

from ..core import safe_yaml
from ..core.errors import ConfigError
from ..core.spans import line_ending
from ..core.text import BOM
from ..core.types import Floats
from ..dataset.class_names import are_numbered, names_in_text, names_in_yaml
from .model import Config, EditableConfig
from .sizes import DEFAULT_SIZE
from .source import Source

_NAME = re.compile(r"[^=(){}\[\];#]{1,100}")
_SAYS_SO = re.compile("name|label|class", re.IGNORECASE)


class ClassNames(Config):
    """A list of class names. A data yaml is never written, because it says what the labels mean."""

    needs_all_names = True
    has_only_names = True
    writes_classes = False

    @property
    def class_count(self) -> int:
        return len(self.names or ())


class NamesFile(ClassNames, EditableConfig):
    """One class name on each line. The lines may start with their number."""

    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        return self.text

    def with_names(self, names: Sequence[str]) -> str | None:
        is_meant = _SAYS_SO.search(os.path.basename(self.path)) or set(names) & set(self.names or ())
        if not is_meant or not all(name.isprintable() and name == name.strip() for name in names):
            return None
        lines, ending = self.text.removeprefix(BOM).splitlines(), line_ending(self.text, 0)
        numbered = (
            [f"{index} {name}" for index, name in enumerate(names)]
            if are_numbered([line for line in lines if line])
            else names
        )
        opening = BOM if self.text.startswith(BOM) else ""
        return opening + ending.join(numbered) + self.text[len(self.text.rstrip()) :]


def read_names(source: Source) -> Config | None:
    """Read a file as class names, if it is such a file."""
    text, suffix = source.plain_text().removeprefix(BOM), os.path.splitext(source.path)[1].lower()
    if suffix in (".yaml", ".yml") and re.search(r"(?m)^names *:", text):
        names = names_in_yaml(safe_yaml.load(text, source.path, ConfigError).root)
        return _config(ClassNames, source, names) if names else None
    lines = names_in_text(text)
    is_plain = all(map(_NAME.fullmatch, filter(None, lines))) and re.search(r"[^\W\d]", text)
    if lines and (suffix == ".names" or (suffix in (".txt", ".labels") and is_plain)):
        return _config(NamesFile, source, lines)
    return None


Kind = TypeVar("Kind", bound=ClassNames)


def _config(kind: type[Kind], source: Source, names: Sequence[object]) -> Kind:
    what = "This holds class names, and no anchors."
    hint = (
        "`compare` takes it beside a model."
        if kind is NamesFile
        else "It looks like a data yaml, which goes after --labels."
    )
    return kind(
        source.path,
        "names",
        DEFAULT_SIZE,
        "stretch",
        (),
        source.text,
        options=source.options,
        names=tuple(map(str, names)),
        has_size=False,
        refusal=ConfigError(f"{what} {hint}", source.path),
    )
