"""Ways of writing a cfg that darknet reads otherwise than they are meant."""

import re

from ...core.head_kinds import CFG_HEADS
from ...core.rules import Lint
from ...core.wording import excerpt
from ...trainers.darknet.dialects import Dialect
from ..source import Source
from .syntax import LONE_CR, Cfg, Option, Section, squeeze

_VITAL_KEYS = {"anchors", "classes", "filters", "height", "letter_box", "mask", "num", "stride", "width"}
_NUMBER_KEYS = {"net": ("width", "height"), **dict.fromkeys(CFG_HEADS, ("classes", "num"))}
_UNUSUAL_BLANK = re.compile(r"[^\S \t]|[\u200b\ufeff]")


def check_text(cfg: Cfg, dialect: Dialect, source: Source) -> None:
    if dialect.keeps_cr and "\r\n" in source.text:
        what, line = (
            "this fork cannot read Windows line endings",
            source.text.count("\n", 0, source.text.index("\r\n")) + 1,
        )
        source.report(Lint.SYNTAX, line, what, "save the file with LF line endings")
    if source.text.startswith("\ufeff") and not (dialect.strict and source.text.startswith("\ufeff#")):
        source.report(Lint.BOM, 1, "darknet crashes on a byte order mark", "save the file as UTF-8 without one")
    if match := LONE_CR.search(source.text.rstrip()):
        what, line = "darknet does not end a line at a lone CR", source.text.count("\n", 0, match.start()) + 1
        source.report(Lint.SYNTAX, line, what, "save the file with LF line endings")
    check_characters(cfg, source)
    for option in cfg.preamble[:1]:
        what = f"{excerpt(option.key)} stands before the first section"
        source.report(Lint.SYNTAX, option.line, what, "move it under [net], or put # before it")
    for section in cfg.sections:
        if squeeze(section.header).partition("]")[2]:
            what = "darknet loses a layer that has text after its header"
            source.report(Lint.HEADER_COMMENT, section.line, what, "move that text to a line of its own")
        _check_options(section, source)


def check_characters(cfg: Cfg, source: Source) -> None:
    """Faults that can hide a whole head."""
    for section in cfg.sections:
        if "]" not in section.header:
            source.refuse(Lint.SYNTAX, section.line, f"{excerpt(section.header)} lacks its closing bracket", "add it")
    lines = [(section.line, section.header.partition("]")[0]) for section in cfg.sections]
    for options in (cfg.preamble, *(section.options for section in cfg.sections)):
        lines += [(option.line, option.key + option.word.removesuffix(squeeze(option.comment))) for option in options]
    for line, content in sorted(lines):
        if not content.isascii() and (blank := _UNUSUAL_BLANK.search(content)):
            what = f"darknet does not skip the invisible character U+{ord(blank[0]):04X}"
            source.refuse(Lint.SYNTAX, line, what, "delete it")
        elif content.startswith("<<<<<<<"):
            source.refuse(Lint.SYNTAX, line, "a merge conflict starts here", "resolve it first")


def _check_options(section: Section, source: Source) -> None:
    firsts: dict[str, Option] = {}
    previous = None
    for option in section.options:
        key, line = option.key, option.line
        if option.bare and previous in ("anchors", "mask") and key[0] in "0123456789.,":
            what = "a value cannot continue on the next line"
            source.refuse(Lint.SYNTAX, line, what, f"join this line to `{previous}`")
        elif option.bare:
            source.report(Lint.SYNTAX, line, f"{excerpt(key)} is no key=value", "correct it, or put # before it")
        elif key not in _VITAL_KEYS and key.lower() in _VITAL_KEYS and not section.place_of(key.lower()):
            what = f"darknet ignores {excerpt(key)}, as keys are lower case"
            source.refuse(Lint.SYNTAX, line, what, f"write {key.lower()}")
        elif key in _NUMBER_KEYS.get(section.name, ()) and option is section.get(key) and not option.items()[0].number:
            what = f"darknet reads {key}={excerpt(option.value)} as 0"
            source.refuse(Lint.SYNTAX, line, what, "write a plain number, without quotes")
        elif not option.empty and (first := firsts.setdefault(key, option)) is not option:
            what = f"{excerpt(key)} is set at line {first.line} too" + ", and darknet uses that one" * (
                not section.dialect.strict
            )
            source.report(
                Lint.DUPLICATE_KEY, line, what, "delete one of them", spoils_training=first.value != option.value
            )
        previous = key
