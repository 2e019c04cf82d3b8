"""The heat map example's real window, on an X server of its own, with the bundled network."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from programs import SOURCE, classify, rankings

MODEL = SOURCE / "examples/data/fashion/model.onnx"
SAMPLES = SOURCE / "examples/data/samples"
EXIF_ORIENTATION = 0x112
# Nothing of the desktop that the tests may be running on.
ISOLATION = {
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "GDK_BACKEND": "x11",
    "GDK_SCALE": "1",
    "GSETTINGS_BACKEND": "memory",
    "GSK_RENDERER": "cairo",
    "GTK_A11Y": "none",
    "LC_ALL": "C.UTF-8",
}

pytestmark = pytest.mark.skipif(
    not (shutil.which("gjs") and shutil.which("xvfb-run")), reason="needs gjs and xvfb"
)


class Remote:
    """Talks to window-remote.js."""

    def __init__(self, folder, *arguments):
        self.picture, self.log = folder / "picture.png", folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    "xvfb-run",
                    "--auto-servernum",
                    "timeout",
                    "120",
                    "gjs",
                    "-m",
                    SOURCE / "tests/gjs/window.js",
                    *arguments,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | ISOLATION | {"XDG_CONFIG_HOME": str(folder)},
            )

    def do(self, action, *given, picture=None):
        print(
            json.dumps({"action": action, "given": given, "picture": picture}),
            file=self.process.stdin,
            flush=True,
        )
        answer = self.process.stdout.readline()
        assert answer.startswith("{"), answer + self.log.read_text()
        return json.loads(answer)

    def drop(self, path):
        return self.do("drop", path.as_uri())

    def see(self):
        self.do("wait", picture=str(self.picture))
        return np.asarray(Image.open(self.picture).convert("RGB"), int)

    def close(self):
        """It must end well, and without a warning."""
        rest, _ = self.process.communicate()
        assert (self.process.returncode, rest, self.log.read_text()) == (0, "", "")


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    remote = Remote(tmp_path_factory.mktemp("window"), MODEL, SAMPLES / "dress.png")
    remote.first = remote.do("wait")
    yield remote
    remote.close()


def best(state):
    return state["rows"][0]["texts"][0]


def hottest(picture):
    """The centre of what is yellow or orange on a grey photo, as x and y."""
    rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 90)
    return columns.mean(), rows.mean()


def test_a_photo_on_the_command_line(window):
    state = window.first
    assert (state["title"], best(state), state["is_empty"]) == ("dress.png", "Dress", False)
    assert sorted(state["events"]) == ["decode live", "load live", "run live"]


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
    assert state["events"] == ["spinner", "decode live", "run live"]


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
    assert (best(state), state["events"]) == ("Ankle boot", ["spinner", "decode live", "run live"])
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
    assert (state["title"], state["toast"], len(state["rows"])) == ("odd.png", None, 5)


def test_a_second_photo_cancels_the_first(window):
    state = window.do(
        "interrupt", (SAMPLES / "trouser.png").as_uri(), (SAMPLES / "bag.png").as_uri()
    )
    assert (state["title"], best(state), state["toast"]) == ("bag.png", "Bag", None)
    assert sorted(state["events"]) == [
        "decode cancelled",
        "decode live",
        "run live",
        "spinner",
        "spinner",
    ]


def test_a_photo_shows_before_its_heat_which_a_second_cancels(window):
    window.drop(SAMPLES / "bag.png")
    alone = window.see()
    state = window.do(
        "interrupt_heat", (SAMPLES / "trouser.png").as_uri(), (SAMPLES / "bag.png").as_uri()
    )
    assert {"heat pending: trouser.png", "run cancelled"} <= set(state["events"])
    assert (state["title"], state["toast"], state["has_progress"]) == ("bag.png", None, False)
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
    assert (state["title"], best(state)) == (name, "Bag")


def test_memory_stays_flat(window):
    used = [window.drop(SAMPLES / "bag.png")["used_memory"] for _ in range(20)]
    assert min(used[-5:]) <= min(used[:5])


def test_starting_empty_and_labels_that_look_like_markup(tmp_path):
    model = shutil.copytree(MODEL.parent, tmp_path / "modèle 1") / MODEL.name
    model.with_name("labels.txt").write_text("\r\n" * 8 + "<b>Bags & cases, purses\r\nBoot\r\n")
    remote = Remote(tmp_path, model)
    state = remote.do("wait")
    assert (state["title"], state["is_empty"], state["rows"]) == ("Heat Map", True, [])
    labels = [row["texts"][0] for row in remote.drop(SAMPLES / "bag.png")["rows"]]
    assert labels[0] == "<b>Bags & cases" and labels[1].startswith("Class ")
    remote.close()
