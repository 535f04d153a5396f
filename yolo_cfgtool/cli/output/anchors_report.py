"""What `anchors` prints and writes."""

from ...commands.anchors import Survey
from ...core.model import Fit
from ...core.wording import format_pairs, format_size
from .phrases import METRIC_NAMES, boxes_used, scores, table


def survey_report(survey: Survey) -> list[str]:
    unit = "pixels" if survey.stride is None else f"grid cells of {survey.stride:g} pixels"
    rows = [["K", "IoU", "fitness", "recall", f"anchors in {unit}"]]
    for trial in survey.trials:
        if trial.unevolved:
            rows.append([str(len(trial.fit.anchors)), *scores(trial.unevolved), "(before evolution)"])
        rows.append([str(len(trial.fit.anchors)), *scores(trial.fit), _listed(survey, trial.fit)])
    aim = f" by {METRIC_NAMES[survey.metric]}" if survey.method in ("best", "genetic") else ""
    return [
        f"Assuming input {format_size(survey.size)}, resize {survey.resize}. Use --size and --resize if not.",
        boxes_used(survey.boxes),
        f"method {survey.method}{aim}",
        "",
        *table(rows),
    ]


def anchors_file(survey: Survey) -> str:
    fit = survey.trials[0].fit
    return f"{_listed(survey, fit)}\n{fit.iou:.6f}\n"


def _listed(survey: Survey, fit: Fit) -> str:
    return format_pairs(fit.anchors / (survey.stride or 1))
