import subprocess

import pytest
from support import MODEL, REGION, TWO_HEADS, edited, needs, run, write

PROGRAM = r"""
#include <stdio.h>
#include "a.h"
#include "a.h"
#include "b.h"
int main(void) {
    const struct tiny_head *h = &tiny_heads[1];
    printf("%d %d %d %g %g ", TINY_INPUT_WIDTH, TINY_NUM_HEADS, h->grid_width, h->stride_y, h->scale_x_y);
    printf("%d %d %g %g ", h->decode == TINY_DECODE_NEW_COORDS, h->entries, h->anchors[0][0], h->anchors[2][1]);
    printf("%d %g", v2_heads[0].softmax, v2_heads[0].anchors[2][0]);
    return 0;
}
"""


def header(name, text):
    return run("show", write(name, text), "--format", "c").raw


def compile_and_run(source):
    write("main.c", source)
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-o", "main"], check=True)
    return subprocess.check_output(["./main"], text=True)


@needs("gcc")
def test_a_program_reads_the_masked_anchors():
    write("a.h", header("tiny.cfg", edited(TWO_HEADS, "0,1,2", "3,0,1\nscale_x_y=1.05\nnew_coords=1")))
    write("b.h", header("v2.cfg", REGION))
    assert compile_and_run(PROGRAM) == "416 2 26 16 1.05 1 7 100 24 1 80"


@needs("gcc")
@pytest.mark.parametrize("name", ["x*/\n#error y.cfg", "3d.cfg", "int.cfg", "é??/\\.cfg", "{name}.cfg", ".cfg"])
def test_a_name_stays_text(name):
    write("a.h", header(name, REGION))
    assert compile_and_run('#include "a.h"\nint main(void) { return 0; }\n') == ""


def test_yaml_warns_of_autoanchor_and_needs_real_anchors():
    assert "AutoAnchor" in run("show", write("m.yaml", MODEL), "--format", "c").err
    write("m.yaml", edited(MODEL, "anchors:\n", "anchors: 3\nunused:\n"))
    assert "is a count" in run("show", "m.yaml", "--format", "c", status=2).err
