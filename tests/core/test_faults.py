"""Whatever goes wrong, the config is the old one or the new one, and the user sees no traceback."""

import errno
import os
import subprocess
from pathlib import Path

import pytest
from support import LINUX, MODEL, SAMPLE, TWO_HEADS, edited, process, run, write

from yolo_cfgtool.core import limits

UPDATE = ["update", "a.cfg", "--labels", str(SAMPLE)]


@pytest.fixture(autouse=True)
def config(in_scratch_folder):
    return write("a.cfg", TWO_HEADS)


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    "fault, status",
    [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt(), 130), (MemoryError(), 2)],
)
def test_fault_during_the_write(config, monkeypatch, step, fault, status):
    def fail(*args):
        raise fault

    monkeypatch.setattr(os, step, fail)
    run(*UPDATE, status=status)
    assert config.read_text() == TWO_HEADS and os.listdir() == ["a.cfg"]


@LINUX
def test_disk_fills_halfway(config):
    result = process(UPDATE, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))")
    assert result.returncode == 2 and result.stderr.startswith("a.cfg: This cannot be written")
    assert config.read_text() == TWO_HEADS and os.listdir() == ["a.cfg"]


@LINUX
@pytest.mark.parametrize("step, survivor", [("fsync", "old.cfg"), ("replace", "old.cfg"), ("remove", "new.cfg")])
def test_kill_during_the_write(config, step, survivor):
    write("old.cfg", TWO_HEADS)
    run(*UPDATE, "-o", "new.cfg")
    assert process(UPDATE, f"os.{step} = lambda *args: os.kill(os.getpid(), 9)").returncode == -9
    assert config.read_bytes() == Path(survivor).read_bytes()


@LINUX
def test_ctrl_c_while_starting():
    hook = "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'numpy' and os.kill(os.getpid(), 2))"
    handler = "import signal; signal.signal(2, signal.default_int_handler)"
    assert process(UPDATE, f"{handler}\n{hook}").returncode == 130


@LINUX
@pytest.mark.parametrize("args", [["show", "a.cfg"], [*UPDATE, "--diff"], ["--help"]])
def test_output_that_cannot_be_written(args):
    reader, writer = os.pipe()
    os.close(reader)
    assert process(args, stdout=writer).returncode == 141
    os.close(writer)
    with open("/dev/full", "w") as full:
        assert process(args, stdout=full).returncode == 2


@LINUX
def test_output_to_a_device_goes_through_it():
    assert "[yolo]" in process([*UPDATE, "-o", "/dev/stdout"], stdout=subprocess.PIPE).stdout


def sparse(name, size):
    with open(name, "wb") as file:
        file.truncate(size + 1)


BOMB = "a0: &a0 {k: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(20))


@LINUX
@pytest.mark.parametrize(
    "args",
    [
        "show big.yaml",
        "lint long.yaml",
        "show /dev/zero",
        "show deep.yaml",
        "lint deep.yaml",
        "show bomb.yaml",
        "show loop.yaml",
        "show count.yaml",
        "show num.cfg",
        "anchors --labels big.yaml",
        "anchors --labels bomb.yaml",
        "anchors --labels big-label.txt",
        "anchors --labels big.xml",
        "anchors --labels big.json",
        "anchors --labels many.txt",
    ],
)
def test_limits_refuse_under_a_memory_cap(args):
    sparse("big.yaml", limits.CONFIG_BYTES)
    sparse("big.txt", limits.LABEL_BYTES)
    sparse("big.xml", limits.LABEL_BYTES)
    sparse("big.json", limits.JSON_BYTES)
    write("long.yaml", MODEL + "#" * limits.CONFIG_BYTES)
    write("big-label.txt", "big.jpg")
    write("deep.yaml", MODEL + "x: " + "[" * 100_000)
    write("bomb.yaml", MODEL + BOMB)
    write("loop.yaml", MODEL + "x: &x [*x]")
    write("count.yaml", edited(MODEL, "anchors:\n", "anchors: 999999999\nunused:\n"))
    write("num.cfg", edited(TWO_HEADS, "num=6", "num=999999999").replace("mask", "#"))
    write("one.txt", "0 .5 .5 .1 .1\n" * 1001)
    write("many.txt", "one.jpg\n" * 50_000)
    result = process(args.split(), "import resource; resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))")
    assert result.returncode == 2 and "limit" in result.stderr
