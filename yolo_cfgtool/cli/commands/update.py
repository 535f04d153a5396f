from argparse import ArgumentParser

from ...config.source import to_bytes
from ...core.options import FitOptions, SearchOptions, UpdateOptions
from ...output.fit_report import autoanchor_lines, update_report
from ...output.records import change_record
from ...workflow.fitting import Fitter
from ...workflow.update import fit_before_evolution, update_config
from .. import FINE
from ..flags import add_configs, add_fitting, add_search, add_staleness
from ..job import Job


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_fitting(parser)
    add_staleness(parser)
    add_search(parser)
    group = parser.add_argument_group("what to write")
    group.add_argument("--force", action="store_true", help="refit even if the anchors are not stale")
    group.add_argument("--num", type=int, metavar="K", help="change the total number of anchors")
    group.add_argument("--classes", type=int, metavar="N", help="set the number of classes, and filters with it")
    where = group.add_mutually_exclusive_group()
    where.add_argument("--diff", action="store_true", help="print a unified diff and write nothing")
    where.add_argument("-o", dest="output", metavar="FILE", help="write to FILE and leave the config as it is")


def run(job: Job) -> int:
    flags, console = job.flags, job.console
    fitter = Fitter(job.config(), job.labels(), job.options(FitOptions))
    change = update_config(fitter, job.options(SearchOptions), job.options(UpdateOptions))
    job.plot("change_figure", change)
    written, unevolved = not flags.diff and change.write(flags.output), fit_before_evolution(change)
    console.warn(change.warnings)
    if console.as_json:
        console.record(change_record(change, written, unevolved) | ({"diff": change.diff()} if flags.diff else {}))
    elif flags.diff:
        console.raw(to_bytes(change.diff()))
        for remark in (*["nothing to change"] * (not change.changed), *autoanchor_lines(change)):
            console.note(f"{job.path}: {remark}")
    else:
        console.report(update_report(change, (flags.output or job.path) if written else None, unevolved))
    return FINE
