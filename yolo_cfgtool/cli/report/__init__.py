"""`audit --report`: one HTML page that shows the data with its boxes, and fetches nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...commands.audit import Audit
from ...core.problems import Problem
from ...core.types import Floats
from ...core.wording import counted, format_size, place
from ...dataset.model import Dataset, ImageTable
from ...trainers import TRAINERS
from ..audit import outcome_of, problem_counts
from .charts import centre_chart, class_chart, size_chart
from .choice import choose
from .gallery import Gallery, class_name
from .markup import Markup, fill, joined, read

_LISTED_OF_A_CODE = 4


def report_page(audit: Audit) -> bytes:
    """Return the page for an audit that has kept its data set."""
    dataset, config, trainer = audit.dataset or Dataset(ImageTable.of([], [])), audit.config, TRAINERS[audit.trainer]
    input_sizes = _input_sizes(audit, dataset)
    sizes = (dataset.boxes.xywh[:, 2:] * input_sizes[dataset.boxes.image_index]).astype(np.float32)
    choice = choose(dataset, audit.problems, sizes)
    gallery = Gallery(dataset, audit.names, choice, input_sizes, trainer.turns_photos or not audit.is_trainers_view)
    charts = [
        class_chart(audit.splits, audit.names),
        *([size_chart(sizes, config)] if config else []),
        centre_chart(dataset.boxes.xywh),
    ]
    drawn = f"Boxes are drawn where {trainer.title} has them. A dashed box is in the label, but is not loaded."
    if not audit.is_trainers_view:
        drawn = f"{trainer.title} loads none of these boxes yet. They are drawn as `prepare` would write them."
    codes = dict.fromkeys(problem.code for card in choice.cards for problem in card.problems)
    used_classes = len(np.unique(dataset.boxes.class_id))
    page = fill(
        "page",
        style=read("style.css"),
        script=read("script.js"),
        data=audit.data,
        config=audit.path,
        trainer=trainer.title,
        size=f" at {format_size(config.size)}" if config else "",
        totals=f"{counted(len(dataset.boxes.class_id), 'box')} in {counted(len(dataset), 'image')}.",
        verdict_kind="passed" if audit.passed else "failed",
        counts=problem_counts(audit),
        outcome=outcome_of(audit),
        problems=joined(_problem_groups([*audit.problems, *audit.warnings])),
        drawn=drawn,
        class_options=_options((class_id, class_name(audit.names, class_id)) for class_id in choice.crops),
        split_options=_options((name, name) for name in audit.splits),
        code_options=_options((code, code) for code in codes),
        cards=gallery.cards(),
        classes_note=f"These are the rarest of {used_classes:,} classes." if len(choice.crops) < used_classes else "",
        classes=gallery.classes(),
        small=gallery.small_boxes(),
        charts=joined(charts),
    )
    return page.encode("utf-8", "replace")


def _input_sizes(audit: Audit, dataset: Dataset) -> Floats:
    """Return each image's width and height at the network's input."""
    config, sizes = audit.config, np.nan_to_num(dataset.images.sizes, nan=1).clip(1)
    return config.program.placed(sizes, config.size, config.resize) if config else sizes


def _options(pairs: Iterable[tuple[object, str]]) -> Markup:
    return joined(fill("option", value=value, text=text) for value, text in pairs)


def _problem_groups(problems: Sequence[Problem]) -> Iterator[Markup]:
    groups: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        groups[problem.severity, problem.code].append(problem)
    for (severity, code), group in sorted(groups.items()):
        listed = group[:_LISTED_OF_A_CODE]
        items = (
            fill("problem", place=place(problem.path, problem.line), message=problem.message) for problem in listed
        )
        count = counted(len(group), "time") + (
            f". The first {len(listed)} are listed." if len(group) > len(listed) else ""
        )
        yield fill(
            "problem_group",
            severity=severity,
            code=code,
            count=count,
            items=joined(items),
            open="open" if severity == "error" else "",
        )
