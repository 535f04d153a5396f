"""`evaluate`: how good is a model, and is it better than another?"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..anchors.bands import bands_of
from ..core import codes
from ..core.errors import OptionError, ResultsError
from ..core.head_order import scales_of
from ..core.options import (
    AuditOptions,
    ConfigOptions,
    EvaluateOptions,
    FitOptions,
    LabelOptions,
    NamesOptions,
    Numbering,
    ProblemOptions,
    TileOptions,
)
from ..core.problems import Problem
from ..core.threads import count_threads
from ..core.types import Floats, PathArgument, Record, Resize, SizeArgument, TrainerName
from ..core.values import path_of
from ..core.wording import option
from ..core.wrong_kind import is_darknet_weights, is_model, refuse_other_kinds
from ..dataset.held_out import read_split
from ..dataset.load import Sources, dataset_sources
from ..dataset.model import Dataset
from ..dataset.paths import SPLIT_WORDS
from ..dataset.tiled_folder import TiledFolder, find_tiled_folder, is_tile_name
from ..evaluation.mistakes import classify, measure_costs
from ..evaluation.pairing import Pairing, pair_classes, pair_written
from ..evaluation.problems import find_problems
from ..evaluation.reading import read_mapping, read_results
from ..evaluation.resampling import find_interval
from ..evaluation.results import Results
from ..evaluation.scores import Scores
from ..evaluation.summary import FEWEST_IMAGES, ClassScore, Difference, Evaluation, Verdict
from ..evaluation.thresholds import Curve, find_class_threshold, find_common_threshold, trace_curves
from ..models import read_config_with_anchors
from ..models.model import Config
from .outputs import require_report

if TYPE_CHECKING:
    from ..inference.detector import Detector

ResultsArgument = PathArgument | Mapping[Any, Any]

_NOISE = 1e-6
_IGNORABLE = {codes.FEW_IMAGES.name}


def evaluate(
    results: ResultsArgument,
    labels: Sources,
    *,
    split: str | None = None,
    against: ResultsArgument | None = None,
    numbering: Numbering | None = None,
    max_drop: float | None = None,
    config: Config | PathArgument | None = None,
    names: PathArgument | None = None,
    size: SizeArgument | None = None,
    resize: Resize | None = None,
    trainer: TrainerName | None = None,
    tile: SizeArgument | bool | None = None,
    overlap: float | None = None,
    images: PathArgument | None = None,
    image_size: SizeArgument | None = None,
    skip_bad: bool = False,
    skip_difficult: bool = False,
    ignore: Iterable[str] = (),
    report: PathArgument | None = None,
) -> Evaluation:
    """Score a model as COCO does, and compare it with another.

    Args:
        results: What a trainer or device wrote, as a folder of txt files or a JSON file. Or a model to run,
            as for `Detector`. Or a mapping from each image's path to rows of left, top, right, bottom, score and
            class, in pixels.
        labels: One label source or several, each a path or a `Dataset`.
        split: "train", "val", "test" or "all". By default val, or all of a source without splits.
        against: The results of an older or reference model, on the same images.
        numbering: How the results count their classes: "from-0", "from-1", "categories" or "coco-91". By default
            their boxes show it.
        max_drop: Report an error if the mAP is lower than that model's by more than this.
        config: The cfg of darknet's weights, which by default is that of the same name or the project's. Or any
            model's config or checkpoint, which decodes raw heads and gives the recall of each head.
        names: A file with the class names of a model that is run.
        size: The network's input, unless the model fixes it.
        resize: How an image is brought to that size. By default as the model's trainer does.
        trainer: The fork that trained darknet's weights. By default the project's, or else "alexeyab".
        tile: True to run a model on tiles too, a size for them, or False. By default as the labels' folder was
            prepared, or else as the model was trained.
        overlap: The share by which tiles overlap.
        images: The folder that holds the images, if they are not near the labels.
        image_size: The size of images that are not on disk.
        skip_bad: Leave out each image that has a bad label, instead of raising an error.
        skip_difficult: Count Pascal VOC's difficult objects neither as missed nor as wrongly found.
        ignore: The codes of findings about the labels to accept, or "few-images".
        report: Write an HTML page there that shows the mistakes, the worst images first.

    Returns:
        The scores, the errors that cost most, and the difference from the other model.

    Raises:
        ResultsError: The results cannot be read or run, or are for other images.
        LabelError: The labels are bad or missing.
    """
    options = EvaluateOptions(split=split, numbering=numbering, max_drop=max_drop)
    label_options = LabelOptions(images=images, image_size=image_size, skip_bad=skip_bad, skip_difficult=skip_difficult)
    ignored = ProblemOptions(ignore=ignore).ignore
    if against is None and max_drop is not None:
        raise OptionError(f"{option('max_drop')} needs a model to compare with. Pass {option('against')} too.")
    settings = _ModelSettings(
        config=config,
        options=ConfigOptions(size=size, trainer=trainer),
        names=NamesOptions(names=names).names,
        resize=FitOptions(resize=resize).resize,
        tiles=TileOptions(tile=tile, overlap=overlap),
    )
    sources = dataset_sources(labels, "labels")
    page = AuditOptions(report=report).report
    if page is not None:
        require_report(page)

    folder = find_tiled_folder(sources)
    if folder and (settings.tiles.tile is None or settings.tiles.tile is True):
        settings = settings._replace(tiles=settings.tiles.but(tile=folder.tiling.size))
    if folder and overlap is None and settings.tiles.tile:
        settings = settings._replace(tiles=settings.tiles.but(overlap=folder.tiling.overlap))
    given = [_read("results", results, settings, sources)]
    if against is not None:
        given.append(_read("against", against, settings, sources))
    remarks: list[str] = []
    if folder:
        sources, remarks = _choose_photos_or_tiles(sources, folder, given, options.split)
    split, dataset = read_split(sources, options.split, label_options, ignored)
    scored = [_score(each, dataset, settings, options.numbering) for each in given]
    problems = [problem for each in scored for problem in each.problems if problem.code not in _IGNORABLE & ignored]

    new = scored[0]
    scores = new.scores
    difference = None
    if against is not None:
        is_sound = all(problem.severity != "error" for problem in problems)
        difference = _compare(scores, scored[1], is_sound)
        problems += _check_drop(new.paired.results.path, difference, options.max_drop)
    curves = trace_curves(scores)
    common = find_common_threshold(scores, curves)
    threshold = common.best if common else None
    mistakes = classify(scores)
    result = Evaluation(
        results=new.paired.results.path,
        split=split,
        images=len(dataset),
        covered=int(new.paired.is_covered.sum()),
        boxes=int(scores.label_counts.sum()),
        predictions=len(new.paired.predictions.line),
        map=scores.map,
        map50=scores.map50,
        threshold=threshold,
        threshold_range=common.range if common else None,
        numbering=new.paired.numbering,
        sizes=scores.by_size(),
        classes=list(_score_classes(scores, curves, threshold or 0)),
        errors=measure_costs(scores, mistakes),
        heads=_measure_heads(new, threshold or 0),
        against=difference,
        problems=problems,
        warnings=dataset.warnings,
        scores=scores,
        mistakes=mistakes,
        how=[*_say_how(scored), *remarks],
    )
    if page is not None:
        from ..report.pages import write_evaluation

        write_evaluation(result, page)
    return result


class _ModelSettings(NamedTuple):
    """What the caller says about the model."""

    config: Config | PathArgument | None
    options: ConfigOptions
    names: str | None
    resize: Resize | None
    tiles: TileOptions


class _Scored(NamedTuple):
    """One model's scores."""

    paired: Pairing
    scores: Scores
    problems: list[Problem]
    config: Config | None
    seen_sizes: Floats | None  # of each image at the scale at which the model saw it, if that is known


def _read(
    name: str, results: ResultsArgument, settings: _ModelSettings, sources: Sequence[str | Dataset]
) -> "Results | Detector":
    """Read predictions or load a model before any label, so that a wrong file is refused at once."""
    if isinstance(results, Mapping):
        return read_mapping(results)
    path = path_of(name, results) or os.curdir
    refuse_other_kinds(path, "predictions or a model to run", ["onnx", "weights"], ResultsError)
    if not is_model(path):
        return read_results(path)
    from ..exporting.files import find_cfg
    from ..inference.detector import Detector

    config = settings.config
    if config is None and is_darknet_weights(path) and os.path.isfile(path):
        config = find_cfg(path, [source for source in sources if isinstance(source, str)])
    return Detector(
        path,
        config=config,
        names=settings.names,
        size=settings.options.size,
        resize=settings.resize,
        trainer=settings.options.trainer,
        tile=settings.tiles.tile,
        overlap=settings.tiles.overlap,
        threads=count_threads(),
    )


def _choose_photos_or_tiles(
    sources: Sequence[str | Dataset], folder: TiledFolder, given: "Sequence[Results | Detector]", split: str | None
) -> tuple[list[str | Dataset], list[str]]:
    """Return the sources to score a tiled folder by, and what to say of that. Only results of tiles score tiles."""
    are_of_tiles = [
        isinstance(each, Results) and any(is_tile_name(str(name)) for name in each.images) for each in given
    ]
    if all(are_of_tiles):
        return list(sources), ["These are scores of tiles. For those of whole photos, give the model itself."]
    if any(are_of_tiles):
        raise ResultsError("One model's results are for tiles, and the other's for whole photos. Give both models.")
    if split == "all" or SPLIT_WORDS.get(split or "") == "train":
        what = "A tiled folder keeps only its held-out photos whole."
        raise OptionError(
            f"{what} To score the others, give the labels that it was made from, and {option('tile', True)}."
        )
    return [folder.photos if find_tiled_folder([source]) else source for source in sources], []


def _score(
    results: "Results | Detector", dataset: Dataset, settings: _ModelSettings, numbering: Numbering | None
) -> _Scored:
    sizes = dataset.images.sizes
    size = settings.options.size
    seen_sizes = None
    if isinstance(results, Results):
        paired = pair_written(results, dataset, numbering)
        config = read_config_with_anchors(settings.config, settings.options.trainer)
        if config:
            size = size or config.size
            seen_sizes = config.trainer_record.place_for_inference(sizes, size, settings.resize or config.resize).inner
    else:
        from ..evaluation.running import describe_run, measure_seen_sizes, run_model

        paired = pair_classes(run_model(results, dataset), dataset, numbering=None)
        paired = paired._replace(how=[describe_run(results), *paired.how])
        config = results.model.config
        size = results.size
        seen_sizes = measure_seen_sizes(results, sizes)
    scores = Scores(dataset, paired.predictions)
    problems = list(find_problems(paired, scores, size))
    return _Scored(paired=paired, scores=scores, problems=problems, config=config, seen_sizes=seen_sizes)


def _say_how(scored: list[_Scored]) -> list[str]:
    new, *others = (" ".join(each.paired.how) for each in scored)
    return [new, *(f"For {scored[1].paired.results.path}: {old}" for old in others if old != new)]


def _score_classes(scores: Scores, curves: dict[int, Curve], common: float) -> Iterator[ClassScore]:
    for class_id, name in enumerate(scores.dataset.class_names):
        if class_id not in curves:
            yield ClassScore(name, 0, None, None, None, None, None, None)
            continue
        curve = curves[class_id]
        own = find_class_threshold(curve)
        precision, recall = curve.at(own.best if own else common)
        ap, ap50 = scores.ap(class_id)
        yield ClassScore(
            name=name,
            boxes=curve.wanted,
            ap=ap,
            ap50=ap50,
            threshold=own.best if own else None,
            precision=float(precision),
            recall=float(recall),
            threshold_range=own.range if own else None,
        )


def _measure_heads(scored: _Scored, threshold: float) -> list[Record] | None:
    """Return the recall of the boxes that have each head's size, where the model saw them."""
    config = scored.config
    strides = config and scales_of(config.heads)
    if not (config and strides) or scored.seen_sizes is None:
        return None
    labels = scored.scores.dataset.boxes
    sizes = labels.xywh[:, 2:] * scored.seen_sizes[labels.image_index]
    if np.isnan(sizes).any():
        hint = f"Pass {option('images')} or {option('image_size')}."
        raise OptionError(f"The recall of each head needs the images. {hint}")
    is_found = scored.scores.is_found(threshold)
    records: list[Record] = []
    for band in bands_of(config.heads, "stride"):
        found = is_found[band.holds(sizes) & labels.is_object]
        recall = float(found.mean()) if len(found) else None
        records.append({"stride": round(strides[band.heads[0]]), "boxes": len(found), "recall": recall})
    return records


def _compare(new: Scores, scored: _Scored, is_sound: bool) -> Difference:
    old = scored.scores
    (low, high), resamples = find_interval(new, old)
    classes: dict[str, float | None] = {}
    for class_id, name in enumerate(new.dataset.class_names):
        after = new.ap(class_id)[0]
        before = old.ap(class_id)[0]
        classes[name] = None if after is None or before is None else after - before
    verdict: Verdict = "unclear"
    if is_sound and np.count_nonzero(new.dataset.box_counts) >= FEWEST_IMAGES:
        if low > _NOISE:
            verdict = "better"
        elif high < -_NOISE:
            verdict = "worse"
    return Difference(
        results=scored.paired.results.path,
        map=old.map,
        map50=old.map50,
        difference=new.map - old.map,
        interval=(low, high),
        resamples=resamples,
        verdict=verdict,
        classes=classes,
    )


def _check_drop(path: str, found: Difference, allowed: float | None) -> Iterator[Problem]:
    if allowed is not None and -found.difference > allowed + _NOISE:
        what = f"mAP is {-found.difference:.4f} lower than that of {found.results}, and {allowed:g} is allowed."
        yield codes.MAP_DROP.at(path, None, what, "See which classes fell.")
