"""The settings in a cfg's [net] that matter only in training."""

import math
from collections.abc import Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted, excerpt
from ..models.darknet.config import DarknetConfig
from ..models.darknet.edit import setting

_POLICIES = ("constant", "exp", "poly", "random", "sgdr", "sigmoid", "step", "steps")
_MIXUPS_WITH_CUTMIX = (2, 4)
_MIXUPS_WITH_MOSAIC = (3, 4)
_BATCH = 64
_SUBDIVISIONS = 16
_BATCHES_PER_CLASS = 2000
_FEWEST_BATCHES = 6000


def usual_max_batches(classes: int, images: int = 0) -> int:
    """Return the length of training that darknet's own guide advises."""
    return max(_BATCHES_PER_CLASS * classes, images, _FEWEST_BATCHES)


def usual_steps(max_batches: int) -> list[float]:
    """Return when the learning rate should drop."""
    return [max_batches * 8 // 10, max_batches * 9 // 10]


def check(config: DarknetConfig) -> Iterator[Problem]:
    """Run all checks of this module."""
    for find in (_batch, _schedule, _steps, _augmentation):
        yield from find(config)


def _batch(config: DarknetConfig) -> Iterator[Problem]:
    net = config.cfg.net
    title = config.trainer_record.title
    batch = net.integer("batch", 1)
    parts = net.integer("subdivisions", 1)
    if batch <= 1:
        parts = parts if parts > 1 and not _BATCH % parts else _SUBDIVISIONS
        fix = setting(config.text, [net], {"batch": [_BATCH], "subdivisions": [parts]})
        is_accepted = config.trainer_record.trains_single_images and batch == net.integer("subdivisions", 1) == 1
        what = (
            f"batch={batch} is for detection, and {'trains badly' if is_accepted else f'{title} cannot train with it'}."
        )
        kind = codes.SLOW_BATCH if is_accepted else codes.BATCH
        hint = f"Set batch={_BATCH} and subdivisions={parts}."
        yield kind.on_line(net.line_of("batch"), what, hint, fix=fix)
    elif parts < 1 or batch % parts:
        # More subdivisions never need more memory.
        divisor = next((count for count in range(max(parts, 1), min(batch, 2**16)) if not batch % count), batch)
        what = f"subdivisions={parts} does not divide batch={batch}, so darknet trains with another batch."
        fix = setting(config.text, [net], {"subdivisions": [divisor]})
        yield codes.BATCH.on_line(net.line_of("subdivisions"), what, f"Set subdivisions={divisor}.", fix=fix)


def _schedule(config: DarknetConfig) -> Iterator[Problem]:
    net = config.cfg.net
    policy = net.word("policy", "constant")
    last = net.integer("max_batches", 0)
    usual = usual_max_batches(config.heads[0].class_count)
    if last < 1:
        # A value that is there, but is not a number, may mean anything.
        fix = None if net.get("max_batches") else setting(config.text, [net], {"max_batches": [usual]})
        what = "`max_batches` is missing or 0, so nothing is trained."
        yield codes.SCHEDULE.on_line(net.line_of("max_batches"), what, f"Set max_batches={usual}.", fix=fix)
    if policy not in _POLICIES:
        what = f"The policy {excerpt(policy)} is unknown, so darknet keeps the learning rate constant."
        yield codes.SCHEDULE.on_line(net.line_of("policy"), what, "Write policy=steps, with nothing after it.")
    steps = len(net.items("steps"))
    scales = len(net.items("scales"))
    if policy == "steps" and not 0 < steps <= scales:
        values = {} if steps else {"steps": usual_steps(last if last > 0 else usual)}
        values |= {} if scales else {"scales": [0.1] * (steps or 2)}
        fix = setting(config.text, [net], values) if not scales or (not steps and scales == 2) else None
        what = f"policy=steps has {counted(steps, 'step')} and {counted(scales, 'scale')}."
        yield codes.SCHEDULE.on_line(
            net.line_of("steps"), what, "Give `steps`, and in `scales` a factor for each.", fix=fix
        )


def _steps(config: DarknetConfig) -> Iterator[Problem]:
    net = config.cfg.net
    last = net.integer("max_batches", 0)
    if last < 1:
        return
    if last <= net.integer("burn_in", 0):
        yield codes.LATE_STEPS.on_line(
            net.line_of("burn_in"), f"The warm-up outlasts max_batches={last}.", "Lower `burn_in`."
        )
    steps = net.items("steps") if net.word("policy") == "steps" else []
    hint = "Set steps={:.0f},{:.0f}.".format(*usual_steps(last))
    if any(step.integer > last for step in steps):
        what = f"A step lies past max_batches={last}, so the learning rate never drops there."
        yield codes.LATE_STEPS.on_line(net.line_of("steps"), what, hint)
    factors = [scale.real for step, scale in zip(steps, net.items("scales"), strict=False) if step.integer < last / 4]
    rates = [math.prod(factors[:count]) for count in range(len(factors) + 1)]
    # Steps and scales that are misread have a problem of their own.
    if 0 < rates[-1] <= max(rates) / 5 and all(step.integer == step.real and step.is_number for step in steps):
        what = (
            f"`steps` lower the learning rate to {rates[-1] / max(rates):.2g} of its peak in the first quarter "
            "of training."
        )
        yield codes.EARLY_STEPS.on_line(net.line_of("steps"), what, hint)


def _augmentation(config: DarknetConfig) -> Iterator[Problem]:
    net = config.cfg.net
    title = config.trainer_record.title
    mixup = net.integer("mixup", 0)
    if (net.integer("mosaic", 0) or mixup in _MIXUPS_WITH_MOSAIC) and net.integer("letter_box", 0):
        what = f"{title} refuses `mosaic` together with `letter_box`."
        fix = setting(config.text, [net], {"mixup" if mixup in _MIXUPS_WITH_MOSAIC else "mosaic": [0]})
        yield codes.MOSAIC.on_line(net.line_of("mosaic"), what, "Set mosaic=0.", fix=fix)
    if net.integer("cutmix", 0) or (mixup in _MIXUPS_WITH_CUTMIX and not net.integer("mosaic", 0)):
        key = "cutmix" if net.integer("cutmix", 0) else "mixup"
        yield codes.CUTMIX.on_line(net.line_of(key), f"This `{key}` is for classifiers.", "Delete it.")
    if (channels := net.integer("channels", 0)) not in config.trainer_record.channels and channels > 0:
        usable = " or ".join(map(str, config.trainer_record.channels))
        what = f"{title} loads images with {usable} channels, and cannot train with channels={channels}."
        yield codes.CHANNELS.on_line(net.line_of("channels"), what, "Set channels=3 for colour images.")
