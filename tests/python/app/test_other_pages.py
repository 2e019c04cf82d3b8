"""The example app's pages for searching, chat and captions, on tiny models, and its downloads."""

import json
import os

import numpy as np
import pytest
from app_remote import Remote, needs_display
from mock_hub import MockHub, is_setting
from tiny_speech import alternate, write_wav, write_whisper
from tiny_tasks import MODELS

pytestmark = needs_display
EXPECTED = json.loads((MODELS / "expected.json").read_text())
SAID = "<b>R&D, café."
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    folder = tmp_path_factory.mktemp("window")
    whisper = write_whisper(folder / 'a "b" ! c', [0.0, " <b>R&D,", " café.", 1.0])
    models = {"search": MODELS / "bert", "chat": MODELS / "llama", "captions": whisper}
    with Remote(folder, *(f"--{page}={path}" for page, path in models.items())) as remote:
        yield remote


def texts(state):
    return [row["texts"] for row in state["rows"]]


def test_searching_ranks_as_the_expected_embeddings_do(window, tmp_path):
    notes = dict(zip(["<i>a&.txt", "b.txt"], EXPECTED["texts"], strict=False))
    for name, text in notes.items():
        (tmp_path / name).write_text(f"\n{text}\n")
    (tmp_path / "binary").write_bytes(bytes(10))
    window.do("show", "Search")
    state = window.drop(tmp_path)
    assert (state["is_empty"], state["rows"]) == (False, [])
    assert state["events"] == ["load live", "embed live"]
    assert "Passages: 2. Files skipped: 1." in state["labels"]

    vectors = np.array(EXPECTED["embeddings"][:2])
    rows = [[text, f"{name}, line 2"] for name, text in notes.items()]
    for query, vector in zip(notes.values(), vectors, strict=True):
        assert texts(window.do("type", query)) == [rows[i] for i in np.argsort(-vectors @ vector)]
    assert window.do("type", " ")["rows"] == []


def test_a_folder_that_fails_leaves_the_last_one(window, tmp_path):
    window.do("show", "Search")
    assert window.drop(tmp_path)["toast"] == "The folder has no text to search"
    (tmp_path / "a.txt").write_text("<b>good & bad")
    window.drop(tmp_path)
    assert "Not a directory" in window.drop(tmp_path / "a.txt")["toast"]

    (tmp_path / "b.txt").write_text("dog")
    window.do("stop_at", "embed")
    state = window.drop(tmp_path)
    assert (state["events"], state["toast"]) == (["embed cancelled"], None)
    assert texts(window.do("type", "dog")) == [["<b>good & bad", "a.txt, line 1"]]


def test_the_main_loop_turns_while_a_long_file_is_cut(window, tmp_path):
    (tmp_path / "long.txt").write_text("The good dog ran. " * 4000)
    window.do("show", "Search")
    assert 0 < window.drop(tmp_path)["most_encodes_in_a_turn"] < 4000


def test_chatting(window):
    window.do("show", "Chat")
    state = window.do("type", "<b>the cat & dog")
    (question, (author, reply)) = texts(state)
    assert (question, author, state["entry"]) == (["You", "<b>the cat & dog"], "Model", "")
    assert state["events"] == ["load live", "send live"]
    assert reply == state["last_result"] != ""

    window.do("stop_at", "send")
    stopped = window.do("type", "why")
    assert (texts(stopped), stopped["entry"], stopped["toast"]) == (texts(state), "why", None)
    assert len(window.do("click", "Send")["rows"]) == 4

    state = window.do("type", "dog " * 300)
    assert "tokens" in state["toast"]
    assert (len(state["rows"]), state["entry"]) == (4, "dog " * 300)

    assert window.do("click", "New Chat")["is_empty"]
    assert texts(window.do("type", "<b>the cat & dog")) == [question, ["Model", reply]]


def test_captions_of_a_file(window, tmp_path):
    window.do("show", "Captions")
    state = window.drop(write_wav(tmp_path / "talk é.wav", alternate(0, 1, 64, 1)))
    assert texts(state) == [["0:00", SAID], ["1:04", SAID]]
    assert state["events"] == ["load live", "transcribe live"]

    state = window.drop(write_wav(tmp_path / "silence.wav", alternate(2)))
    assert (state["toast"], state["is_empty"]) == ("Nobody speaks in that file", True)
    (tmp_path / "<i>a&.wav").write_bytes(bytes(100))
    assert "<i>a&.wav" in window.drop(tmp_path / "<i>a&.wav")["toast"]


def test_live_captions(window, tmp_path):
    window.do("show", "Captions")
    sound = write_wav(tmp_path / "talk.wav", alternate(1.5, 1, 2, 1))
    window.do("plug_in", f'filesrc location="{sound}" ! wavparse')
    state = window.do("click", "Listen")
    assert (texts(state), state["toast"]) == ([["0:01", SAID], ["0:04", SAID]], None)

    window.do("plug_in", "audiotestsrc is-live=true wave=silence")
    window.do("click", "Listen", settles=False)
    assert window.do("wait_for", "Listening…", settles=False)["is_busy"]
    state = window.do("click", "Stop")
    assert (state["is_busy"], state["toast"]) == (False, None)

    window.do("plug_in", "filesrc location=/no/such/device")
    assert window.do("click", "Listen")["toast"] is not None


def test_downloading(tmp_path):
    with MockHub() as hub:
        hub.publish(CHAT_MODEL, {p.name: p.read_bytes() for p in (MODELS / "llama").iterdir()})
        env = {name: value for name, value in os.environ.items() if not is_setting(name)}
        env |= {"HF_ENDPOINT": hub.endpoint, "HF_HOME": str(tmp_path / "hf")}
        with Remote(tmp_path, env=env) as window:
            window.do("show", "Chat")
            assert CHAT_MODEL in window.do("type", "why")["question"]
            state = window.do("answer", "close")
            assert (state["is_busy"], state["toast"], state["entry"]) == (False, None, "why")
            assert hub.requests == []

            hub.faults["model.safetensors"] = ["stall", 403]
            window.do("click", "Send")
            window.do("answer", "download", settles=False)
            assert 0 < window.do("wait_for_progress", settles=False)["progress"] < 1
            assert hub.stalled.wait(20)
            state = window.do("click", "Stop")
            assert (state["is_busy"], state["toast"], state["rows"]) == (False, None, [])

            window.do("click", "Send")
            assert CHAT_MODEL in window.do("answer", "download")["toast"]
            window.do("click", "Send")
            assert len(window.do("answer", "download")["rows"]) == 2

        hub.requests.clear()
        with Remote(tmp_path, env=env) as window:
            window.do("show", "Chat")
            assert len(window.do("type", "why")["rows"]) == 2
            # The window closes with a question open.
            window.do("show", "Photos")
            assert "resnet-18" in window.drop(MODELS / "photo.png")["question"]
        assert hub.requests == []
