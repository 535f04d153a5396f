"""The step between a format and the rest of the pipeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core import codes
from ..context import ReadContext
from ..formats import format_named
from ..model import Dataset


def parse(name: str, files: Sequence[str], context: ReadContext) -> Iterator[Dataset]:
    """Read files that must be labels of one format."""
    for part in format_named(name).read(files, context.settings):
        others = [warning for warning in part.warnings if warning.is_of(codes.NOT_LABELS)]
        context.warn(*(warning for warning in part.warnings if not warning.is_of(codes.NOT_LABELS)))
        yield replace(part, warnings=()).mark_bad([], [codes.BAD_ROW.at(each.path, None, each.what) for each in others])
