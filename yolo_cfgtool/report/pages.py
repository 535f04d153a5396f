"""Writes the page of each command."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib import resources

import jinja2
import msgspec
import numpy as np
from markupsafe import Markup

from ..core.problems import Problem
from ..core.wording import counted, format_size, place
from ..core.writing import write_atomically
from ..dataset.model import BoxTable
from ..evaluation.summary import Evaluation
from ..evaluation.thresholds import trace_curves
from ..rules.summary import Audit, SplitSummary
from ..trainers import TRAINERS
from . import audit_words, charts, evaluation_words
from .data import page_data
from .evaluation_sheet import sheet_of_evaluation
from .kinds import LOOKS
from .paths import Paths
from .sheet import Sheet, sheet_of_audit, sheet_of_predictions

_SCRIPTS = ("elements", "boxes", "pictures", "drawing", "captions", "filters", "grid", "viewer", "summary", "main")


def write_audit(audit: Audit, path: str) -> None:
    """Write the page of an audit that has kept its data set."""
    sheet = sheet_of_audit(audit)
    config = audit.config
    _write(
        "audit.html",
        path,
        sheet,
        [*audit.problems, *audit.warnings],
        [audit.path, audit.data],
        audit=audit,
        trainer=TRAINERS[audit.trainer].title,
        size=config and format_size(config.size),
        counts=audit_words.problem_counts(audit),
        outcome=audit_words.outcome_of(audit),
        class_bars=charts.class_bars(audit.splits, sheet.name_of),
        size_chart=charts.size_chart(sheet, config),
        centre_cells=charts.centre_cells(sheet.dataset.boxes.xywh),
    )


def write_evaluation(result: Evaluation, path: str) -> None:
    """Write the page of an evaluation."""
    words = evaluation_words
    curves = trace_curves(result.scores)
    worst_first = sorted(curves, key=lambda class_id: result.classes[class_id].ap or 0)
    _, *rows = words.class_rows(result, [result.classes[class_id] for class_id in worst_first])
    costs = sorted(result.errors.items(), key=lambda item: -item[1])
    _write(
        "evaluation.html",
        path,
        sheet_of_evaluation(result),
        [*result.problems, *result.warnings],
        [result.results, result.against.results if result.against else ""],
        result=result,
        headline=words.headline(result),
        scored=[words.what_was_scored(result), *result.how],
        comparison=words.comparison(result.against) if result.against else [],
        class_rows=dict(zip(worst_first, rows, strict=True)),
        remarks=[words.explain_thresholds(result), words.describe_sizes(result), words.describe_heads(result)],
        lines={class_id: charts.trace_line(curves[class_id]) for class_id in worst_first},
        errors=[(kind, words.ERRORS[kind], cost) for kind, cost in costs],
        tags={kind.name.lower(): look.tags[-1] for kind, look in LOOKS.items() if look.tags},
    )


def write_predictions(
    found: Mapping[str, BoxTable], path: str, *, names: Sequence[str], how: str, problems: Sequence[Problem]
) -> None:
    """Write the page of a model's boxes. `found` has those of each image, numbered in its order."""
    sheet = sheet_of_predictions(found, names)
    counts = np.bincount(sheet.boxes.class_id, minlength=len(names)).tolist()
    bars = charts.class_bars({"objects": SplitSummary(len(found), sum(counts), sum(counts), counts)}, sheet.name_of)
    _write("predictions.html", path, sheet, problems, [], how=how, class_bars=[bar for bar in bars if bar.share])


def _write(
    template: str, path: str, sheet: Sheet, problems: Sequence[Problem], files: Sequence[str], **values: object
) -> None:
    images = sheet.dataset.images
    paths = Paths(path, [*files, *sheet.dataset.sources, *images.paths, *images.label_paths])
    data = page_data(sheet, paths)
    groups: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        groups[problem.severity, problem.code].append(problem)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("yolo_cfgtool.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "relative": paths.in_text, "number": "{:,}".format}
    page = templates.get_template(template).render(
        values,
        sheet=sheet,
        data=data,
        place=place,
        problem_groups=sorted(groups.items()),
        style=Markup(_read("style.css")),
        # The scripts are modules for the linter's sake. A page that is opened as a file cannot import any.
        script=Markup(re.sub(r"(?m)^import [^;]*;\n|^export ", "", "".join(_read(f"{name}.js") for name in _SCRIPTS))),
        json=Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c")),
    )
    write_atomically(path, page.encode("utf-8", "replace"))


def _read(name: str) -> str:
    return resources.files("yolo_cfgtool.report").joinpath("page").joinpath(name).read_text("utf-8")
