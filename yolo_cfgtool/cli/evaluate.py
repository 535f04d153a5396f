"""The `evaluate` command and its flags."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ..commands.evaluate import evaluate
from ..core.options import EvaluateOptions, LabelOptions, TileOptions
from ..core.project_file import ListedModel
from . import FINE, FOUND
from .evaluation_text import evaluation_report
from .flags import add_flags, add_model_flags, add_tile_flags
from .job import Job
from .listed import fill_model_flags

EXAMPLES = (
    "runs/val/exp/labels --labels data.yaml",
    "best.onnx --labels data.yaml --report worst.html",
    "new.onnx --against old.onnx --labels data.yaml --max-drop 0.01",
    "job/backup/yolov4-tiny_best.weights --labels job",
)


def define(parser: ArgumentParser) -> None:
    help_text = "The txt files or the JSON that a trainer or device wrote. Or an ONNX model, or darknet's weights."
    parser.add_argument("configs", nargs=1, metavar="RESULTS", help=help_text)
    add_flags(parser, "the labels", "labels split", LabelOptions, "numbering ignore")
    add_flags(
        parser,
        "the comparison",
        "against max_drop report",
        against="The results of an older or reference model.",
        report="Write an HTML page that shows the worst images first, with predictions beside labels.",
    )
    config = "Or any model's config or checkpoint, which decodes raw heads and gives each head's recall."
    add_model_flags(parser, "names size resize trainer", config=config)
    add_tile_flags(parser)


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    yield flags.configs[0], fill_model_flags(flags, models)


def run(job: Job) -> int:
    console = job.console
    page = job.flags.report
    given = job.given(EvaluateOptions, LabelOptions, TileOptions, "against", "ignore", "report")
    given |= job.given("config", "names", "size", "resize", "trainer")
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
