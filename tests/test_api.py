"""One calling convention in Python."""

import inspect
import json

import pytest
from support import FIXTURES, LABELS, SAMPLE, TWO_HEADS, record, write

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


def test_results_print_as_one_short_line(sample):
    config = write("a.cfg", TWO_HEADS)
    model = FIXTURES / "trained" / "v5-autoanchor.pt"
    deployed = FIXTURES / "deploy" / "hailo.json"
    data = yc.load_dataset(SAMPLE.with_name("coco.json"))
    results = {
        "2 heads at 416x416": yc.load_config(config),
        "stale (fit)": yc.check(config, sample),
        "fitted": yc.update(config, sample),
        "2 classes": yc.prepare(config, data, "job"),
        "passed": yc.audit("job"),
        "mAP50 0.835": yc.evaluate(FIXTURES / "results" / "new.json", data),
        "differs from": yc.compare(model, deployed),
        "changed, 0 problems": yc.update_from(deployed, model),
        "24 boxes": data[0],
    }
    for words, result in results.items():
        text = repr(result).replace(str(FIXTURES), "")
        assert words in text
        assert len(text) < 100


def test_a_dataset_can_be_indexed():
    data = yc.load_dataset(SAMPLE)
    images = list(data)
    assert data[-1].path == images[19].path
    assert (data[3].xywh == images[3].xywh).all()
    assert [image.path for image in data[2:9:3]] == [image.path for image in images[2:9:3]]
    with pytest.raises(IndexError):
        data[20]


def test_a_prepared_folder_is_read_as_it_was_prepared():
    yc.prepare(FIXTURES / "model.yaml", SAMPLE, "small", size=256)
    assert yc.check("small/model.yaml", "small").config.size == (256, 256)
    assert yc.load_config("small/model.yaml", 320).size == (320, 320)
    yc.prepare(write("a.cfg", TWO_HEADS), SAMPLE, "job", trainer="hank-ai")
    for arguments in ["job"], ["job/a.cfg", "job"], [None, "job"]:
        result = yc.audit(*arguments)
        assert (result.passed, result.trainer) == (True, "hank-ai")
