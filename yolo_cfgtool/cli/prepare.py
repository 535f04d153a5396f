"""The `prepare` command: its flags, and what it prints."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ..commands.prepare import Prepared, prepare
from ..core.options import ConfigOptions, LabelOptions, PrepareOptions, TileOptions, WeightsOptions
from ..core.project_file import ListedModel
from ..core.shell import command_line
from ..core.wording import counted, option, shortened
from ..dataset.model import Reason
from ..dataset.tiling import TileSummary
from ..trainers.families import writer_of
from . import FINE
from .check import why_kept
from .flags import AUTO_HELP, add_flags
from .head_phrases import carried_weights, changed_heads, chosen_shape
from .job import Job
from .listed import each_config
from .phrases import as_operand, assumptions, table
from .signals import interrupted_by_kill

EXAMPLES = (
    "--labels export.json -o job",
    "yolov4-tiny.cfg --labels export/annotations.xml -o job",
    "yolov5s.yaml --labels jan.json --labels feb.json --images photos -o job",
    "yolov4-tiny.cfg --labels drone --tile -o job",
    "yolov7.yaml --labels export --rename van=car --drop sign -o job",
)


_WEIGHTS_HELP = "What training starts from: darknet weights for the stock cfg, or a .pt checkpoint."


def define(parser: ArgumentParser) -> None:
    help_text = "A stock darknet cfg or model yaml. Without one, the folder is for the ultralytics package."
    parser.add_argument("config", nargs="?", metavar="CONFIG", help=help_text)
    parser.set_defaults(configs=[])
    parser.add_argument("-o", dest="output", required=True, metavar="FOLDER", help="A new or empty folder.")
    add_flags(
        parser, "the model", ConfigOptions, "heads", WeightsOptions, but="units", size=AUTO_HELP, weights=_WEIGHTS_HELP
    )
    add_flags(parser, "the labels", "labels", LabelOptions, "ignore", but="image_size")
    add_flags(parser, "splits and classes", "names", PrepareOptions, but="heads")
    add_flags(
        parser,
        "tiles",
        TileOptions,
        tile="Cut the photos into tiles: of the input's size, or of N|WxH if that follows.",
    )


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    flags.configs = [] if flags.config is None else [flags.config]
    return iter([("", flags)]) if flags.labels and not flags.configs else each_config(flags, models, needs_config=False)


def run(job: Job) -> int:
    given = job.given(ConfigOptions, LabelOptions, PrepareOptions, TileOptions, WeightsOptions, "names", "ignore")
    config = (
        job.config() if job.flags.auto and job.path else job.path or None
    )  # which has the size that `auto` starts from
    given["size"] = job.flags.auto or job.flags.size
    with interrupted_by_kill():
        prepared = prepare(config, job.sources(), job.flags.output, **given)
    job.console.warn(prepared.warnings)
    if job.console.as_json:
        job.console.record(prepared.to_dict())
    else:
        job.console.report(prepare_report(prepared))
    return FINE


_REASONS: dict[Reason, str] = {
    "no-image": "The image was not found.",
    "bad-label": "A row of the label, or the image itself, cannot be used.",
    "crowd": "COCO marks the box as a crowd.",
    "difficult": "Pascal VOC marks the object as difficult.",
    "ignored": "The shape is not an object's box, or no label or split includes the image.",
    "empty": "The box has no area inside its image.",
    "repeated": "The same image or box is there already, or a later label replaces it.",
    "too-small": "The trainer drops a box that small.",
    "dropped-class": "--drop names its class.",
}


def prepare_report(prepared: Prepared) -> list[str]:
    """Say what was written and left out, and how to train."""
    config = prepared.config
    training = prepared.training
    rows = [[name, f"{split.images:,}", f"{split.loaded:,}"] for name, split in prepared.splits.items()]
    origin = f" (from {shortened(prepared.names_files)})" if prepared.names_files else ""
    lines = [
        f"{prepared.folder}: {counted(len(prepared.names), 'class')}{origin}: {shortened(prepared.names)}",
        assumptions(config, config.resize)
        if config
        else f"Assuming trainer {prepared.trainer}. Use {option('trainer')} if not.",
        "",
        *table([["split", "images", "boxes"], *rows]),
        *textwrap.wrap(prepared.grouping, 100, break_long_words=False, break_on_hyphens=False),
        *textwrap.wrap(_describe_tiles(prepared.tiles), 100),
        "",
    ]
    if prepared.left_out:
        rows = [
            [why, f"{count.images:,}", f"{count.boxes:,}", _REASONS[why]] for why, count in prepared.left_out.items()
        ]
        lines += [*table([["left out", "images", "boxes", "why"], *rows]), ""]
    if config and training.stock:
        lines += textwrap.wrap(f"Changed in {training.name}: {', '.join(prepared.changes) or 'nothing'}.", 100)
        lines += [*chosen_shape(training.shaping, config), *changed_heads(training.stock, config)]
    if training.verdict and training.verdict.keeps_despite_better_fit:
        lines += textwrap.wrap(why_kept(training.verdict), 100, break_on_hyphens=False)
    return lines + _training(prepared)


def _describe_tiles(tiles: TileSummary | None) -> str:
    if tiles is None:
        return ""
    photos = f"{counted(tiles.photos, 'photo')} with {counted(tiles.boxes, 'box')}"
    if not (tiles.tiles or tiles.unused):
        return f"Nothing was cut, since each of the {photos} fits into a tile."
    return (
        f"These images are {photos}, and {tiles.tiles:,} {tiles.tiling.describe()}. "
        f"{tiles.empty:,} of those are empty, and {tiles.unused:,} more without a box were not kept. "
        f"Slivers of boxes, which have no label: {tiles.slivers:,}. "
        "`evaluate` runs a model on tiles, and scores the whole photos."
    )


def _training(prepared: Prepared) -> list[str]:
    trainer = prepared.training.trainer
    lines = []
    if prepared.weights:
        lines += carried_weights(prepared.weights, prepared.weights.path, len(prepared.names))
    elif not prepared.training.checkpoint:
        lines.append(
            f"This trains from scratch. To start from trained weights, prepare with {option('weights', 'FILE')}."
        )
    if writer_of(trainer).starts_inside:
        lines += ["To train:", f"    {command_line(['cd', as_operand(prepared.folder)])}"]
    else:
        lines.append(f"To train, in {trainer.title}'s folder:" if prepared.command[0] == "python" else "To train:")
    return [*lines, f"    {command_line(prepared.command)}"]
