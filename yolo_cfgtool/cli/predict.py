"""The `predict` command: its flags, and what it prints."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from ..commands.predict import Prediction, Run
from ..core import codes
from ..core.options import PredictOptions, Thresholds, TileOptions
from ..core.project_file import ListedModel
from ..core.shell import command_line
from ..core.wording import counted, option
from ..inference.detector import Detector
from . import FINE, FOUND
from .flags import add_flags, add_model_flags, add_tile_flags
from .job import Job
from .listed import fill_model_flags
from .phrases import table
from .signals import interrupted_by_kill

EXAMPLES = (
    "best.onnx photo.jpg",
    "best.weights photos --config my.cfg --draw seen",
    "best.onnx new-photos -o drafts --report drafts.html",
    "best.onnx drone-photos --tile --json",
)


def define(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="MODEL", help="An ONNX model, or darknet's weights.")
    parser.add_argument("photos", nargs="+", metavar="IMAGES", help="Images, folders of them, or lists of their paths.")
    add_model_flags(parser, "names size resize trainer", config="Or the config of an export with raw heads.")
    add_flags(parser, "the boxes", Thresholds)
    add_tile_flags(parser)
    group = add_flags(
        parser,
        "what is written",
        PredictOptions,
        "report",
        report="Write an HTML page, the least certain images first.",
    )
    help_text = "Write draft labels to correct, with the images, into a new folder."
    group.add_argument("-o", "--output", metavar="FOLDER", help=help_text)


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    yield flags.configs[0], fill_model_flags(flags, models)


def run(job: Job) -> int:
    flags = job.flags
    console = job.console
    photos = Run(flags.photos, draw=flags.draw, output=flags.output, report=flags.report)
    given = job.given(Thresholds, TileOptions, "config", "names", "size", "resize", "trainer")
    detector = Detector(job.path, threads=photos.threads, **given)
    if detector.names is None:
        what = "The model has no class names, so they are class0, class1 and so on."
        console.warn([codes.NO_NAMES.notice(what, f"Pass {option('names')} to name them.")])
    images = 0
    with interrupted_by_kill(), closing(photos.go(detector)) as results:
        for result in results:
            if not isinstance(result, Prediction):
                console.complain(result)
                continue
            images += 1
            if console.as_json:
                console.record(result.to_dict())
            else:
                console.lines(_describe(result))
    if console.as_json:
        for line in _list_outputs(flags):
            console.note(line)
    else:
        console.prose(["", *_sum_up(photos, detector, images), *_list_outputs(flags)])
    return FOUND if photos.problems else FINE


def _describe(result: Prediction) -> list[str]:
    counts = ", ".join(f"{count} {name}" for name, count in Counter(result.names).most_common())
    rows = []
    corners = result.boxes.xyxy.round().astype(int).tolist()
    for name, score, (left, top, right, bottom) in zip(result.names, result.boxes.best_scores, corners, strict=True):
        rows.append([f"  {name}", f"{score:.2f}", f"from {left},{top} to {right},{bottom}"])
    return [f"{result.image}: {counts or 'nothing'}", *table(rows)]


def _sum_up(photos: Run, detector: Detector, images: int) -> list[str]:
    objects = counted(photos.counts.total(), "object")
    lines = [
        f"Ran {detector.describe()}.",
        f"Found {objects} in {counted(images, 'image')}, with scores from {detector.thresholds.threshold:g}.",
        *table([[f"  {name}", f"{count:,}"] for name, count in photos.counts.most_common()]),
    ]
    if photos.problems:
        lines.append(f"{counted(len(photos.problems), 'image')} could not be read.")
    return lines


def _list_outputs(flags: Namespace) -> list[str]:
    lines = []
    if flags.draw:
        lines.append(f"Drew the boxes into {flags.draw}.")
    if flags.report:
        lines.append(f"Wrote {flags.report}. Open it in a browser.")
    if flags.output:
        lines.append(f"Wrote draft labels to {flags.output}. They are model-labelled, so review every image.")
        lines.append(f"Then give `prepare` {command_line(['--labels', flags.output])} beside your other labels.")
    return lines
