"""The settings of a cfg that matter only in training."""

from collections.abc import Iterator

from ...core.rules import Fault, Finding, Severity
from ...core.wording import counted, excerpt
from ...trainers.darknet import Darknet
from .syntax import Cfg, Section

_POLICIES = ("constant", "exp", "poly", "random", "sgdr", "sigmoid", "step", "steps")


def check_training(cfg: Cfg, trainer: Darknet) -> Iterator[Finding]:
    net = cfg.sections[0]
    yield from _batch(net, trainer)
    yield from _schedule(net)
    if net.integer("mosaic", 0) and net.integer("letter_box", 0):
        what = f"{trainer.title} refuses `mosaic` together with `letter_box`"
        yield Finding(Fault.MOSAIC, what, "set mosaic=0", net.line_of("mosaic"))


def _batch(net: Section, trainer: Darknet) -> Iterator[Finding]:
    batch, parts = net.integer("batch", 1), net.integer("subdivisions", 1)
    if batch < 1 or parts < 1 or batch % parts:
        what = f"subdivisions={parts} does not divide batch={batch}, so darknet trains with another batch"
        yield Finding(Fault.BATCH, what, "use a divisor, such as 16 for 64", net.line_of("subdivisions"))
    elif batch == 1:
        what = "batch=1 is for detection, and " + (
            "trains badly" if trainer.trains_single_images else f"{trainer.title} refuses to train with it"
        )
        severity: Severity = "warning" if trainer.trains_single_images else "error"
        yield Finding(Fault.BATCH, what, "set batch=64 and subdivisions=16", net.line_of("batch"), severity=severity)


def _schedule(net: Section) -> Iterator[Finding]:
    policy, last = net.word("policy", "constant"), net.integer("max_batches", 0)
    steps, scales = net.items("steps") if policy == "steps" else [], net.items("scales")
    if last < 1:
        yield Finding(
            Fault.SCHEDULE,
            "without `max_batches` nothing is trained",
            "set it to 2000 per class, and 6000 at least",
            net.line_of("max_batches"),
        )
    if policy not in _POLICIES:
        yield Finding(
            Fault.SCHEDULE,
            f"the policy {excerpt(policy)} is unknown",
            "write policy=steps, with nothing after it",
            net.line_of("policy"),
        )
    if policy == "steps" and not 0 < len(steps) <= len(scales):
        what = f"policy=steps has {counted(len(steps), 'step')} and {counted(len(scales), 'scale')}"
        yield Finding(Fault.SCHEDULE, what, "give `steps`, and in `scales` a factor for each", net.line_of("steps"))
    if 0 < last < max((step.integer for step in steps), default=0):
        what = f"a step lies past max_batches={last}, so the learning rate never drops there"
        yield Finding(Fault.LATE_STEPS, what, f"set steps={last * 8 // 10},{last * 9 // 10}", net.line_of("steps"))
    if 0 < last <= net.integer("burn_in", 0):
        yield Finding(
            Fault.LATE_STEPS, f"the warm-up outlasts max_batches={last}", "lower `burn_in`", net.line_of("burn_in")
        )
