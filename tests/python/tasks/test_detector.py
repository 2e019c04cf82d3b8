"""Boxes from the outputs of YOLO and DETR, in the photo's own pixels."""

import json

import numpy as np
import pytest
from bridge import GTensor
from tiny_tasks import MODELS, write_fixed

# An input of 640 shows it at half its size, below 80 rows of grey.
PHOTO = np.zeros((960, 1280, 3), np.uint8)
SQUARE = [1, 3, 640, 640]
# A centre, a size, and the probabilities of three classes.
CANDIDATES = np.array(
    [
        [100, 180, 40, 60, 0.1, 0.8, 0.0],
        [102, 180, 40, 60, 0.0, 0.9, 0.1],
        [101, 181, 40, 60, 0.7, 0.0, 0.0],
        [630, 100, 40, 60, 0.0, 0.0, 0.6],
        [300, 300, 10, 10, 0.0, 0.4, 0.0],
        *np.zeros((20, 7)),
    ]
)
NAMES = ["person", "potter's wheel", "café"]
FOUND = [
    (1, 0.9, 164, 140, 80, 120),
    (0, 0.7, 162, 142, 80, 120),
    (2, 0.6, 1220, 0, 60, 100),
]


def found(detector, photo=PHOTO):
    fields = ("index", "score", "x", "y", "width", "height")
    boxes = [tuple(getattr(each, name) for name in fields) for each in detector.detect(photo)]
    return [pytest.approx(box, abs=1e-3) for box in boxes]


def version_5():
    rows = np.insert(CANDIDATES, 4, 0.95, axis=1)
    rows[:, 5:] /= 0.95
    return rows


def version_10():
    corners = np.hstack([CANDIDATES[:, :2] - [20, 30], CANDIDATES[:, :2] + [20, 30]])
    return np.column_stack([corners, CANDIDATES[:, 4:].max(1), CANDIDATES[:, 4:].argmax(1)])[1:]


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("output", [version_5(), CANDIDATES.T, version_10()], ids=[5, 8, 10])
def test_the_layouts_of_yolo(tmp_path, output, has_names):
    metadata = {"names": repr(dict(enumerate(NAMES)))} if has_names else {}
    path = write_fixed(tmp_path / "yolo.onnx", {"output0": output}, SQUARE, metadata=metadata)
    detector = GTensor.ObjectDetector.new_from_file(path)
    assert found(detector) == FOUND
    labels = NAMES if has_names else ["LABEL_0", "LABEL_1", "LABEL_2"]
    assert [each.label for each in detector.detect(PHOTO)] == [labels[i] for i in (1, 0, 2)]


def test_the_masks_of_a_segmenting_yolo_are_no_classes(tmp_path):
    outputs = {
        "output0": np.vstack([CANDIDATES.T, np.full((4, 25), 3)]),
        "output1": np.ones((4, 2, 2)),
    }
    (tmp_path / "labels.txt").write_text("\n".join(NAMES))
    path = write_fixed(tmp_path / "yolo.onnx", outputs, SQUARE)
    assert found(GTensor.ObjectDetector.new_from_file(path)) == FOUND


def test_thresholds(tmp_path):
    path = write_fixed(tmp_path / "yolo.onnx", {"output0": CANDIDATES.T}, SQUARE)
    detector = GTensor.ObjectDetector.new_from_file(path)
    detector.threshold = 0.65
    assert found(detector) == FOUND[:2]
    # The first two candidates share 38 of their 42 columns.
    detector.iou_threshold = 0.91
    assert found(detector) == [FOUND[0], (1, 0.8, 160, 140, 80, 120), FOUND[1]]


@pytest.mark.parametrize("names", [("logits", "pred_boxes"), ("a", "b")])
def test_the_outputs_of_detr(tmp_path, names):
    logits = np.log([[0.1, 0.6, 0.3], [0.05, 0.05, 0.9], [0.8, 0.1, 0.1]])
    boxes = [[0.5, 0.5, 0.25, 0.5], [0.5, 0.5, 1, 1], [0.1, 0.2, 0.1, 0.1]]
    write_fixed(tmp_path / "model.onnx", {names[1]: boxes, names[0]: logits})
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {0: "dog", 1: "cat"}}))
    detector = GTensor.ObjectDetector.new_from_file(tmp_path)
    assert found(detector) == [(0, 0.8, 64, 144, 128, 96), (1, 0.6, 480, 240, 320, 480)]


def test_a_file():
    detector = GTensor.ObjectDetector.new_from_file(MODELS / "detector.onnx")
    assert repr(detector.detect(MODELS / "photo.png")) == "[<Detection 'cat': 0.75, 4x3 at (2, 1)>]"


def test_a_network_of_another_kind(fails):
    with fails("TYPE", "doubler.onnx: the network gives “y”"):
        GTensor.ObjectDetector.new_from_file(MODELS / "doubler.onnx").detect(PHOTO)
