"""Ways of writing a cfg that darknet reads otherwise than they are meant."""

from __future__ import annotations

import re

from ...errors import excerpt
from ..findings import Findings
from .syntax import HEAD_KINDS, LONE_CR, Cfg, Option, Section, leading_integer, squeeze

_VITAL_KEYS = {"anchors", "classes", "filters", "height", "letter_box", "mask", "num", "stride", "width"}
_UNUSUAL_BLANK = re.compile(r"[^\S \t]|[\u200b\ufeff]")


def check_text(text: str, cfg: Cfg, findings: Findings) -> None:
    if text.startswith("\ufeff"):
        findings.error(1, "bom", "darknet crashes on a byte order mark; save the file as UTF-8 without one")
    if match := LONE_CR.search(text.rstrip()):
        line = text.count("\n", 0, match.start()) + 1
        findings.error(line, "syntax", "darknet does not end a line at a lone CR; save the file with LF line endings")
    check_characters(cfg, findings)
    for option in cfg.preamble[:1]:
        message = f"{excerpt(option.key)} stands before the first section; move it under [net], or put # before it"
        findings.error(option.line, "syntax", message)
    for section in cfg.sections:
        if squeeze(section.header).partition("]")[2]:
            message = "darknet loses a layer that has text after its header; move that text to a line of its own"
            findings.error(section.line, "header-comment", message)
        _check_options(section, findings)


def check_characters(cfg: Cfg, findings: Findings) -> None:
    """Faults that can hide a whole head."""
    for section in cfg.sections:
        if "]" not in section.header:
            findings.refuse(section.line, "syntax", f"{excerpt(section.header)} lacks its closing bracket; add it")
    lines = [(section.line, section.header.partition("]")[0]) for section in cfg.sections]
    for options in (cfg.preamble, *(section.options for section in cfg.sections)):
        lines += [(option.line, option.key + option.value) for option in options]
    for line, content in sorted(lines):
        if not content.isascii() and (blank := _UNUSUAL_BLANK.search(content)):
            message = f"darknet does not skip the invisible character U+{ord(blank[0]):04X}; delete it"
            findings.refuse(line, "syntax", message)
        elif content.startswith("<<<<<<<"):
            findings.refuse(line, "syntax", "a merge conflict starts here; resolve it first")


def _check_options(section: Section, findings: Findings) -> None:
    first_lines: dict[str, int] = {}
    previous = None
    for option in section.options:
        if option.rest is None and previous in ("anchors", "mask") and option.key[0] in "0123456789.,":
            message = f"a value cannot continue on the next line; join this line to `{previous}`"
            findings.refuse(option.line, "syntax", message)
        elif option.rest is None:
            findings.error(
                option.line, "syntax", f"{excerpt(option.key)} is no key=value; correct it, or put # before it"
            )
        elif (
            option.key not in _VITAL_KEYS and option.key.lower() in _VITAL_KEYS and not section.get(option.key.lower())
        ):
            message = f"darknet ignores {excerpt(option.key)}, as keys are lower case; write {option.key.lower()}"
            findings.refuse(option.line, "syntax", message)
        elif option is section.get(option.key) and _lacks_its_number(section, option):
            message = f"darknet reads {option.key}={excerpt(option.value)} as 0; write a plain number, without quotes"
            findings.refuse(option.line, "syntax", message)
        elif squeeze(option.rest) and first_lines.setdefault(option.key, option.line) != option.line:
            message = f"{excerpt(option.key)} is set at line {first_lines[option.key]} too, and darknet uses that one"
            findings.warn(option.line, "duplicate-key", f"{message}; delete one of them")
        previous = option.key


def _lacks_its_number(section: Section, option: Option) -> bool:
    keys = ("width", "height") if section.name == "net" else ("classes", "num") if section.name in HEAD_KINDS else ()
    return option.key in keys and leading_integer(option.value) is None
