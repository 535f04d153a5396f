"""Ways of writing a cfg that darknet reads otherwise than they are meant."""

import re

from ...core import codes
from ...core.head_kinds import CFG_HEADS
from ...core.problems import Edit, Fix
from ...core.spans import to_line_feeds
from ...core.text import BOM
from ...core.wording import excerpt
from ...trainers.darknet.dialects import Dialect
from ..source import Source
from .syntax import LONE_CR, Cfg, CfgEntry, Section, squeeze

_VITAL_KEYS = {"anchors", "classes", "filters", "height", "letter_box", "mask", "num", "stride", "width"}
_NUMBER_KEYS = {"net": ("width", "height"), **dict.fromkeys(CFG_HEADS, ("classes", "num"))}
_UNUSUAL_BLANK = re.compile(r"[^\S \t]|[\u200b\ufeff]")


def check_text(cfg: Cfg, dialect: Dialect, source: Source) -> None:
    """Report what is wrong with a cfg's characters and lines."""
    text = source.text
    use_line_feeds = "Save the file with LF line endings."
    if dialect.keeps_cr and "\r\n" in text:
        line = text.count("\n", 0, text.index("\r\n")) + 1
        source.report(
            codes.SYNTAX, line, "This fork cannot read Windows line endings.", use_line_feeds, fix=to_line_feeds(text)
        )
    if text.startswith(BOM) and not (dialect.strict and text.startswith("\ufeff#")):
        fix = Fix("removed the byte order mark", (Edit(0, 1, ""),))
        source.report(
            codes.BOM, 1, "Darknet crashes on a byte order mark.", "Save the file as UTF-8 without one.", fix=fix
        )
    if match := LONE_CR.search(text.rstrip()):
        line = text.count("\n", 0, match.start()) + 1
        source.report(
            codes.SYNTAX, line, "Darknet does not end a line at a lone CR.", use_line_feeds, fix=to_line_feeds(text)
        )
    check_characters(cfg, source)
    for option in cfg.preamble[:1]:
        what = f"{excerpt(option.key)} stands before the first section."
        source.report(codes.SYNTAX, option.line, what, "Move it under [net], or put # before it.")
    for section in cfg.sections:
        if squeeze(section.header).partition("]")[2]:
            what = "Darknet loses a layer that has text after its header."
            source.report(codes.HEADER_COMMENT, section.line, what, "Move that text to a line of its own.")
        _check_options(section, source)


def check_characters(cfg: Cfg, source: Source) -> None:
    """Report the mistakes that can hide a whole head."""
    for section in cfg.sections:
        if "]" not in section.header:
            source.refuse(
                codes.SYNTAX, section.line, f"{excerpt(section.header)} lacks its closing bracket.", "Add it."
            )
    lines = [(section.line, section.header.partition("]")[0]) for section in cfg.sections]
    for options in (cfg.preamble, *(section.options for section in cfg.sections)):
        lines += [(option.line, option.key + option.word.removesuffix(squeeze(option.comment))) for option in options]
    for line, content in sorted(lines):
        if not content.isascii() and (blank := _UNUSUAL_BLANK.search(content)):
            what = f"Darknet does not skip the invisible character U+{ord(blank[0]):04X}."
            source.refuse(codes.SYNTAX, line, what, "Delete it.")
        elif content.startswith("<<<<<<<"):
            source.refuse(codes.SYNTAX, line, "A merge conflict starts here.", "Resolve it first.")


def _check_options(section: Section, source: Source) -> None:
    firsts: dict[str, CfgEntry] = {}
    previous = ""
    for option in section.options:
        key = option.key
        line = option.line
        if option.bare:
            _check_bare(option, previous, source)
        elif key not in _VITAL_KEYS and key.lower() in _VITAL_KEYS and not section.place_of(key.lower()):
            what = f"Darknet ignores {excerpt(key)}, because keys are lower case."
            source.refuse(codes.SYNTAX, line, what, f"Write {key.lower()}.")
        elif key in _NUMBER_KEYS.get(section.name, ()) and option is section.get(key) and not option.items()[0].number:
            what = f"Darknet reads {key}={excerpt(option.value)} as 0."
            source.refuse(codes.SYNTAX, line, what, "Write a plain number, without quotes.")
        elif not option.empty and (first := firsts.setdefault(key, option)) is not option:
            outcome = "" if section.dialect.strict else ", and darknet uses that one"
            what = f"{excerpt(key)} is set at line {first.line} too{outcome}."
            kind = codes.DUPLICATE_KEY if first.value == option.value else codes.CONFLICTING_KEY
            source.report(kind, line, what, "Delete one of them.")
        previous = key


def _check_bare(option: CfgEntry, previous_key: str, source: Source) -> None:
    if previous_key in ("anchors", "mask") and option.key[0] in "0123456789.,":
        what = "A value cannot continue on the next line."
        source.refuse(codes.SYNTAX, option.line, what, f"Join this line to `{previous_key}`.")
    else:
        what = f"{excerpt(option.key)} is not key=value."
        source.report(codes.SYNTAX, option.line, what, "Correct it, or put # before it.")
