"""One calling convention in Python."""

import inspect
import json

import pytest
from support import FIXTURES, LABELS, SAMPLE, record, write

import yolo_cfgtool as yc

CFG, MODEL, SETTING = FIXTURES / "two-heads.cfg", FIXTURES / "trained/v5-autoanchor.pt", FIXTURES / "trained/v5.yaml"
FUNCTIONS = [name for name in yc.__all__ if inspect.isfunction(getattr(yc, name))]


def as_json(result):
    return json.loads(json.dumps(result.to_dict()))


@pytest.mark.parametrize(
    "config, labels", [(str, str), (yc.load_config, yc.load_labels), (yc.load_config, yc.load_dataset)]
)
def test_paths_and_loaded_objects_give_the_commands_records(config, labels):
    assert as_json(yc.check(config(CFG), labels(SAMPLE))) == record("check", CFG, *LABELS, status=1)
    assert as_json(yc.audit(config(CFG), labels(SAMPLE))) == record("audit", CFG, *LABELS, status=None)
    assert as_json(yc.compare(config(MODEL), config(SETTING))) == record("compare", MODEL, SETTING, status=1)
    assert as_json(yc.update(config(CFG), labels(SAMPLE))).items() < record("update", CFG, *LABELS, "--diff").items()
    copied = record("update", SETTING, "--from", MODEL, "--diff")
    assert as_json(yc.update_from(config(SETTING), config(MODEL))).items() < copied.items()
    prepared = as_json(yc.prepare(config(CFG), labels(SAMPLE), "job"))
    assert prepared["splits"] == record("prepare", CFG, *LABELS, "-o", "again")["splits"]
    assert as_json(yc.load_config(CFG)) == record("show", CFG)
    assert len(as_json(yc.decode(yc.probe(config(CFG)), config(CFG)).filter(0.25))["boxes"]) == 30


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_describes_every_parameter(name):
    function = getattr(yc, name)
    assert [word for word in inspect.signature(function).parameters if f" {word}: " not in function.__doc__] == []


def sound_arguments(name):
    values = {"config": CFG, "path": CFG, "reference": CFG, "labels": SAMPLE, "sources": SAMPLE, "folder": "job"}
    values |= {"weights": FIXTURES / "trained/dn-region.weights", "output": "m.onnx"}
    values["model"] = FIXTURES / "trained/v5-fitted.onnx"
    values["images"] = FIXTURES / "sample/images/00.png"
    values["results"] = write("results.json", "[]")
    values |= {"outputs": yc.probe(CFG), "boxes": [], "xywh": [], "class_ids": [], "wh": [[n, n] for n in range(2, 30)]}
    parameters = inspect.signature(getattr(yc, name)).parameters.values()
    return {
        parameter.name: values[parameter.name]
        for parameter in parameters
        if parameter.default is parameter.empty or parameter.name in ("config", "labels", "folder")
    }


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_argument_raises_one_of_our_errors(name):
    function, sound = getattr(yc, name), sound_arguments(name)
    for parameter in inspect.signature(function).parameters.values():
        for wrong in (object(), [object()], {1: object()}) if "bool" not in str(parameter.annotation) else ():
            with pytest.raises((yc.OptionError, yc.TensorError)):
                function(**sound | {parameter.name: wrong})
                pytest.fail(f"{parameter.name} took {wrong}")
