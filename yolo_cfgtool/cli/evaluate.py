"""The `evaluate` command and its flags."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ..commands.evaluate import evaluate
from ..core.options import EvaluateOptions, LabelOptions
from ..core.project_file import ListedModel
from . import FINE, FOUND
from .evaluation_text import evaluation_report
from .flags import add_flags
from .job import Job
from .listed import fill_flags

EXAMPLES = (
    "runs/val/exp/labels --labels data.yaml",
    "best.onnx --labels data.yaml --report worst.html",
    "new.onnx --against old.onnx --labels data.yaml --max-drop 0.01",
    "results --labels obj.data --config yolov4-tiny.cfg",
)


def define(parser: ArgumentParser) -> None:
    help_text = "A folder of txt files or a JSON file that a trainer or device wrote, or an ONNX model to run."
    parser.add_argument("configs", nargs=1, metavar="RESULTS", help=help_text)
    add_flags(parser, "the labels", "labels split", LabelOptions, "numbering ignore")
    add_flags(
        parser,
        "the comparison",
        "against max_drop report",
        against="The results of an older or reference model.",
        report="Write an HTML page that shows the worst images first, with predictions beside labels.",
    )
    group = add_flags(parser, "the model", "size resize", size="The input of a model that runs at any size.")
    help_text = "The model's cfg, yaml or checkpoint. It decodes raw heads, and gives each head's recall."
    group.add_argument("--config", metavar="FILE", help=help_text)


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    """Take settings from the project file's entry for the config, or else from its only entry."""
    entries = [model for model in models if flags.config is None or model.is_for(flags.config)]
    entry = entries[0] if len(entries) == 1 and (flags.config or not flags.labels) else None
    filled = fill_flags(flags, flags.config or "", entry)
    # In a project file, these two are for other commands.
    filled.against = flags.against
    filled.report = flags.report
    yield flags.configs[0], filled


def run(job: Job) -> int:
    console = job.console
    page = job.flags.report
    given = job.given(EvaluateOptions, LabelOptions, "against", "config", "size", "resize", "ignore", "report")
    result = evaluate(job.path, job.sources(), **given)
    console.warn(result.warnings)
    if console.as_json:
        console.record(result.to_dict())
    else:
        console.problems(result.problems)
        console.report(
            [*evaluation_report(result), *([] if page is None else ["", f"Wrote {page}. Open it in a browser."])]
        )
    return FINE if result.passed else FOUND
