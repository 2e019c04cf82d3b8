"""The example app's page for photos, with the bundled network."""

import shutil

import numpy as np
import pytest
from app_remote import Remote, needs_display
from PIL import Image
from programs import SOURCE, classify, rankings

MODEL = SOURCE / "examples/data/fashion/model.onnx"
SAMPLES = SOURCE / "examples/data/samples"
EXIF_ORIENTATION = 0x112
pytestmark = needs_display


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    remote = Remote(tmp_path_factory.mktemp("window"), f"--photos={MODEL}", SAMPLES / "dress.png")
    remote.first = remote.do("wait")
    yield remote
    remote.close()


def best(state):
    return state["rows"][0]["texts"][0]


def photo_name(state):
    return state["alternative_text"].partition(", with the heat map")[0]


def hottest(picture):
    """The centre of what is yellow or orange on a grey photo, as x and y."""
    rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 90)
    return columns.mean(), rows.mean()


def test_a_photo_on_the_command_line(window):
    state = window.first
    assert (photo_name(state), best(state), state["is_empty"]) == ("dress.png", "Dress", False)
    assert state["events"] == ["decode live", "load live", "run live"]
    assert state["statuses"][-3:] == ["Loading the model…", "Classifying…", "Finding where…"]


@pytest.mark.parametrize("name", ["ankle-boot.png", "trouser.png"])
def test_the_bars_say_what_the_command_line_classifier_does(window, name):
    (expected,) = rankings(classify("gjs", MODEL, SAMPLES / name))
    state = window.drop(SAMPLES / name)
    assert [row["texts"] for row in state["rows"]] == [
        [label, f"{percent:.1f}%"] for label, percent in expected
    ]
    assert [row["bar"] * 100 for row in state["rows"]] == pytest.approx(
        [percent for _, percent in expected], abs=0.06
    )
    assert state["events"] == ["decode live", "run live"]


@pytest.mark.parametrize(("size", "left", "top"), [((224, 112), 56, 0), ((112, 224), 0, 56)])
@pytest.mark.parametrize("x", [0, 72])
def test_the_heat_lies_on_the_object(window, tmp_path, size, left, top, x):
    photo = Image.new("L", size)
    photo.paste(Image.open(SAMPLES / "trouser.png").crop((36, 0, 76, 112)), (left + x, top))
    photo.save(tmp_path / "photo.png")
    assert best(window.drop(tmp_path / "photo.png")) == "Trouser"

    picture = window.see()
    heat_x, heat_y = hottest(picture)
    assert picture.shape[1::-1] == size
    # A cell of the map is 28 pixels wide, so it may stick out by half of that.
    assert -14 < heat_x - left - x < 40 + 14 and 0 < heat_y - top < 112
    # The network saw only the central square.
    picture[top : top + 112, left : left + 112] = 0
    assert not picture.any()


def test_choosing_a_class_shows_its_map(window):
    window.drop(SAMPLES / "t-shirt.png")
    first = window.see()
    state = window.do("select", 2)
    assert [row["selected"] for row in state["rows"]] == [False, False, True, False, False]
    assert (
        state["alternative_text"]
        == f"t-shirt.png, with the heat map of {state['rows'][2]['texts'][0]}"
    )
    assert not np.array_equal(window.see(), first)
    window.do("select", 0)
    assert np.array_equal(window.see(), first)


def test_a_large_turned_photo(window, tmp_path):
    photo = Image.new("L", (150, 100))
    photo.paste(Image.open(SAMPLES / "ankle-boot.png").resize((100, 100)), (25, 0))
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    photo.transpose(Image.ROTATE_90).resize((4000, 6000), Image.NEAREST).save(
        tmp_path / "big.JPG", exif=exif
    )

    state = window.drop(tmp_path / "big.JPG")
    assert (best(state), state["events"]) == ("Ankle boot", ["decode live", "run live"])
    assert window.see().shape == (836, 1254, 3)


def test_hidden_colours_do_not_count(window, tmp_path):
    def classify_over(hidden):
        photo = Image.new("RGBA", (56, 56), (*hidden, 0))
        photo.paste("white", (10, 20, 46, 50))
        photo.save(tmp_path / "cutout.png")
        return window.drop(tmp_path / "cutout.png")["rows"]

    assert classify_over((0, 0, 0)) == classify_over((255, 200, 0))


@pytest.mark.parametrize("size", [(1, 1), (5000, 1), (3, 30000)])
def test_odd_sizes(window, tmp_path, size):
    Image.new("RGB", size, "grey").save(tmp_path / "odd.png")
    state = window.drop(tmp_path / "odd.png")
    assert (photo_name(state), state["toast"], len(state["rows"])) == ("odd.png", None, 5)


def test_a_second_photo_cancels_the_first(window):
    state = window.do(
        "interrupt", (SAMPLES / "trouser.png").as_uri(), (SAMPLES / "bag.png").as_uri()
    )
    assert (photo_name(state), best(state), state["toast"]) == ("bag.png", "Bag", None)
    assert sorted(state["events"]) == [
        "decode cancelled",
        "decode live",
        "run live",
    ]


def test_a_photo_shows_before_its_heat_which_a_second_cancels(window):
    window.drop(SAMPLES / "bag.png")
    alone = window.see()
    state = window.do(
        "interrupt_heat", (SAMPLES / "trouser.png").as_uri(), (SAMPLES / "bag.png").as_uri()
    )
    assert {"heat pending: trouser.png", "run cancelled"} <= set(state["events"])
    assert (photo_name(state), state["toast"], state["has_progress"]) == ("bag.png", None, False)
    assert np.array_equal(window.see(), alone)


def test_what_is_no_image_leaves_the_photo(window, tmp_path):
    name = "<b>Été & co.png"
    shutil.copy(SAMPLES / "bag.png", tmp_path / name)
    window.drop(tmp_path / name)
    (tmp_path / "<i>R&D é.png").write_text("Just text.")
    assert (
        window.drop(tmp_path / "<i>R&D é.png")["toast"] == "“<i>R&D é.png” is not a readable image"
    )
    Image.new("L", (40000, 3)).save(tmp_path / "strip.png")
    assert window.drop(tmp_path / "strip.png")["toast"] == "“strip.png” is too long to show"
    assert "No such file" in window.drop(tmp_path / "gone.png")["toast"]
    state = window.drop(tmp_path)
    assert state["toast"] is not None
    assert (photo_name(state), best(state)) == (name, "Bag")


def test_memory_stays_flat(window):
    used = [window.drop(SAMPLES / "bag.png")["used_memory"] for _ in range(20)]
    assert min(used[-5:]) <= min(used[:5])


def test_starting_empty_and_labels_that_look_like_markup(tmp_path):
    model = shutil.copytree(MODEL.parent, tmp_path / "modèle 1") / MODEL.name
    model.with_name("labels.txt").write_text("\r\n" * 8 + "<b>Bags & cases, purses\r\nBoot\r\n")
    remote = Remote(tmp_path, f"--photos={model}")
    state = remote.do("wait")
    assert (state["is_empty"], state["rows"]) == (True, [])
    labels = [row["texts"][0] for row in remote.drop(SAMPLES / "bag.png")["rows"]]
    assert labels[0] == "<b>Bags & cases" and labels[1].startswith("Class ")
    remote.close()
