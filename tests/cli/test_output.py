"""The same problems in a pipe, on a terminal and as GitHub annotations."""

import re

import pytest
from support import LINUX, TWO_HEADS, edited, run, write

from yolo_cfgtool.cli.dispatch import COMMANDS

BAD = edited(TWO_HEADS, "filters=21", "filters=255")


def on_terminal(monkeypatch, *args):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("WT_SESSION", "1")  # as Windows Terminal sets it
    return run(*args, status=1, terminal=True).out


def test_a_terminal_gets_groups_colour_and_short_lines(monkeypatch):
    name = str(write("a folder with a long name, and more words than fit on one line/a.cfg", BAD))
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = on_terminal(monkeypatch, "lint", name)
    monkeypatch.setenv("NO_COLOR", "1")
    plain = on_terminal(monkeypatch, "lint", name)
    assert coloured != plain == re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert [line for line in plain.splitlines() if len(line) > 60] == [name]


@LINUX
def test_a_file_name_cannot_steer_the_terminal(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_terminal(monkeypatch, "lint", write("\x1b[2J.cfg", BAD))


@LINUX
def test_a_file_name_cannot_add_an_annotation():
    out = run("lint", write("a,b\n::stop-commands::c%.cfg", BAD), "--output-format", "github", status=1).out
    annotations = [line for line in out.splitlines() if line.startswith("::")]
    assert len(annotations) == 2
    assert all(line.startswith("::error file=a%2Cb\\n%3A%3Astop-commands%3A%3Ac%25.cfg,line=") for line in annotations)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_examples(command):
    assert f"yolo-cfgtool {command}" in run(command, "--help").out.lower().partition("examples:")[2]


def test_no_arguments_print_the_help():
    assert all(command in run(status=2).err for command in COMMANDS)
