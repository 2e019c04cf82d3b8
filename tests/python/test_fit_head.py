"""The Vala example that fits a head to folders of images."""

import pytest
from bridge import GTensor
from PIL import Image
from programs import BUILD, SOURCE, run

MODEL = SOURCE / "examples/data/fashion/model.onnx"
CLASSES = {"bag": "sacs à main", "dress": "Robes d'été", "trouser": "長ズボン"}


def draw(sample, path, angle):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.open(SOURCE / f"examples/data/samples/{sample}.png").rotate(angle).save(path)
    return path


def fit(folder, *rest):
    return run(BUILD / "examples/fit-head", MODEL, folder, *rest)


def test_it_learns_folders_as_people_keep_them(tmp_path):
    photos = tmp_path / "mes vêtements"
    for sample, label in CLASSES.items():
        for angle, name in ((-6, "un é.png"), (0, "DEUX.JPG"), (6, "trois.jpeg")):
            draw(sample, photos / label / name, angle)
    for stray in (
        "notes.txt",
        "sacs à main/Thumbs.db",
        "sacs à main/.DS_Store",
        "長ズボン/cut.png",
    ):
        (photos / stray).write_text("no image")
    (photos / "vide").mkdir()
    (photos / "sacs à main/sous-dossier").mkdir()
    unseen = [draw(sample, tmp_path / f"{sample}.png", 3) for sample in CLASSES]

    process = fit(photos, tmp_path / "tête.safetensors", *unseen)
    assert process.returncode == 0, process.stderr
    for sample, label in CLASSES.items():
        assert f"    3  {label}\n" in process.stdout
        assert f"{sample}.png: {label} (" in process.stdout
    assert len(process.stderr.splitlines()) == 5

    head = GTensor.Archive.new_from_file(tmp_path / "tête.safetensors")
    assert head["linear.weight"].shape == (3, 10)
    assert [head.get_metadata()[f"label.{i}"] for i in range(3)] == sorted(CLASSES.values())


@pytest.mark.parametrize(("name", "text"), [("one", "two or more classes"), ("absent", "absent")])
def test_it_refuses_too_few_classes(tmp_path, name, text):
    draw("bag", tmp_path / "one/bags/bag.png", 0)
    process = fit(tmp_path / name, tmp_path / "head")
    assert process.returncode == 1
    assert text in process.stderr
    assert not (tmp_path / "head").exists()
