"""A unified diff that `patch` and `git apply` accept, whatever the line endings."""

import difflib
import os
import re


def unified_diff(old: str, new: str, path: str) -> str:
    name = _quoted(path.replace(os.sep, "/"))
    lines = difflib.unified_diff(_lines(old), _lines(new), name, name)
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    """Split a text into lines as `patch` does, at LF only."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(name: str) -> str:
    """Put a path into C quotes where needed, so that its name cannot end the header."""
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name and " " not in name else f'"{escaped}"'
