"""Writes docs/codes.md from the rules in the source: `python docs/make_codes.py`."""

from pathlib import Path

from yolo_cfgtool.core.problems import Rule, Section
from yolo_cfgtool.rules.catalog import rules_of

OPENING = """\
# Codes

Every problem has a code. This page shows each code with a bad and a good example. To hide a code of `lint` or `audit`,
pass `--ignore CODE`. The severity here is the usual one: [some trainers](trainers.md) mind more than others.

`python docs/make_codes.py` writes this page from the source.
"""
SECTIONS: dict[Section, tuple[str, str]] = {
    "lint": ("lint", "These need only the config."),
    "audit": ("audit", "`audit` reports these, and the codes of `lint` too."),
    "compare": ("compare", "These are differences between a trained model and a file that deploys it."),
    "explain": ("explain", "These are mistakes in a post-processor. `decode --against` reports them too."),
    "warning": ("Warnings", "Any command may print these beside its result. They do not change its exit status."),
}


def page() -> str:
    """Return the text of the page."""
    parts = [OPENING]
    for section, (title, introduction) in SECTIONS.items():
        parts.append(f"\n## {title}\n\n{introduction}\n\n| Code | Meaning | Bad | Good |\n|---|---|---|---|\n")
        parts += map(_row, rules_of(section))
    return "".join(parts)


def _row(rule: Rule) -> str:
    severity = " (warning)" if rule.severity == "warning" and rule.section != "warning" else ""
    meaning = f"{rule.meaning} **`--fix`:** {rule.fixed}" if rule.fixed else rule.meaning
    return f"| `{rule.code}`{severity} | {meaning} | {_example(rule.bad)} | {_example(rule.good)} |\n"


def _example(text: str) -> str:
    return "<br>".join(f"`{line}`" for line in text.replace("|", r"\|").replace("`", "").splitlines() if line)


if __name__ == "__main__":
    Path(__file__).with_name("codes.md").write_text(page(), encoding="utf-8", newline="\n")
