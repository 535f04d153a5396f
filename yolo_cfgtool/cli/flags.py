"""Makes flags of options. A flag that is not given is None, so that defaults have one home."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Sequence
from typing import Any

from ..core.errors import OptionError
from ..core.options import FLAGS, TileOptions
from ..core.values import Option, Options

AUTO_HELP = (
    "The network's input. auto chooses its shape for these boxes, with no more pixels than it has now, "
    "and auto:608 with as many as 608x608."
)


def add_flags(parser: ArgumentParser, title: str, *parts: str | type[Options], but: str = "", **helps: str) -> Any:
    """Add a titled group of flags to a command, and return it.

    Args:
        parser: The command.
        title: The group's heading in the help.
        parts: Groups of options, or the names of some with blanks between them.
        but: The names of those to leave out.
        helps: Another help for an option, where this command means something special by it.
    """
    group = parser.add_argument_group(title)
    names = [name for part in parts for name in (part.split() if isinstance(part, str) else part.fields())]
    by_name = {field.name: (flag, field) for flag, field in FLAGS.items()}
    for flag, field in (by_name[name] for name in names if name in by_name and name not in but.split()):
        help_text = helps.get(field.name) or _help_of(field)
        group.add_argument(f"--{flag}", dest=field.name, default=None, help=help_text, **_form_of(field))
    return group


def add_model_flags(parser: ArgumentParser, names: str, config: str = "") -> None:
    """Add the flags that tell about a trained model: --config, with another help if one is given, and some options."""
    group = add_flags(
        parser,
        "the model",
        names,
        names="A file with the class names. Default: the model's own, or the project's.",
        size="The network's input. Default: the model's own.",
        trainer="The fork that trained darknet's weights. Default: the project's, or alexeyab.",
    )
    usual = "The cfg of darknet's weights. Default: that of the same name, or the project's."
    group.add_argument("--config", metavar="FILE", help=f"{usual} {config}".strip())


def add_tile_flags(parser: ArgumentParser) -> None:
    """Add the flags for tiles to a command that runs a model."""
    help_text = "Run on tiles too: of the input's size, or of N|WxH if that follows. Default: as the model was trained."
    group = add_flags(parser, "tiles", TileOptions, tile=help_text)
    help_text = "Run on whole photos alone."
    group.add_argument("--no-tile", dest="tile", action="store_false", default=None, help=help_text)


def complete_tile_flag(words: Sequence[str]) -> list[str]:
    """Give `--tile` a value where no size follows it. Argparse would take the path after it for one."""
    completed = list(words)
    for index, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=True)):
        if word == "--tile" and not re.fullmatch(r"\d+([xX,*]\d+)?", following):
            completed[index] = "--tile=input"
    return completed


def add_configs(parser: ArgumentParser) -> None:
    """Add any number of configs."""
    help_text = "Darknet cfg or model yaml files. Default: those in the project file."
    parser.add_argument("configs", nargs="*", metavar="CONFIG", help=help_text)


def _help_of(field: Option[Any]) -> str:
    if field.kind.repeats:
        return f"{field.help_text} May be repeated."
    has_default = field.kind.parse and field.default is not None
    return f"{field.help_text} Default: {field.default}." if has_default else field.help_text


def _form_of(field: Option[Any]) -> dict[str, Any]:
    kind = field.kind
    if kind.parse is None:
        return {"action": BooleanOptionalAction if field.default is None else "store_true"}
    action = "append" if kind.repeats else "store"
    return {"action": action, "type": _for_argparse(kind.parse), "choices": kind.choices, "metavar": kind.metavar}


def _for_argparse(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parse_text(text: str) -> Any:
        try:
            return parse(text)
        except OptionError as error:
            raise ArgumentTypeError(error.message) from None

    parse_text.__name__ = parse.__name__  # which argparse shows for a ValueError
    return parse_text
