"""On a voice whose sound spells its inputs. tests/models has a real one."""

import subprocess
import unicodedata

import numpy as np
import pytest
from bridge import GLib, GTensor, wait_for
from gi.repository import Gio
from tiny_speech import SYMBOLS, VOICE, write_voice
from tiny_tasks import MODELS

Synthesizer = GTensor.Synthesizer


def listen(voice, text):
    """The text and the inputs of each sentence."""
    sentences = []
    handler = voice.connect(
        "sentence-added", lambda _, sound, said: sentences.append((said, sound))
    )
    whole = np.asarray(voice.speak(text))
    voice.disconnect(handler)
    np.testing.assert_array_equal(whole, np.concatenate([[], *(x for _, x in sentences)]))
    return [(said, np.trim_zeros(256 * np.asarray(sound), "b")) for said, sound in sentences]


def phonemes(voice, text):
    spelled = ["".join(SYMBOLS[int(i)] for i in inputs[4:]) for _, inputs in listen(voice, text)]
    assert all(x[0] + x[-1] == "^$" and set(x[1:-1:2]) == {"_"} for x in spelled)
    return [x[2:-1:2] for x in spelled]


def espeak(text):
    ipa = subprocess.check_output(["espeak-ng", "-q", "--ipa", "-v", "en", text], text=True)
    return "".join(x for x in unicodedata.normalize("NFD", " ".join(ipa.split())) if x in SYMBOLS)


@pytest.fixture
def voice():
    return Synthesizer.new_from_file(VOICE)


def with_espeak(folder, language="en"):
    settings = {"phoneme_type": "espeak", "espeak": {"voice": language}}
    return Synthesizer.new_from_file(write_voice(folder / "a b é.onnx", **settings))


def test_letters_are_decomposed_and_unknown_ones_left_out(voice):
    assert phonemes(voice, "Café_^ 7$ok") == ["cafe\u0301 ok"]


def test_phonemes_are_espeaks_with_the_punctuation(tmp_path):
    found = phonemes(with_espeak(tmp_path), "Hello, world! It is 3.5 (or so)\ndegrees; is it?")
    hello, world, middle, end = map(
        espeak, ["Hello", "world", "It is 3.5 (or so) degrees", "is it"]
    )
    assert found == [f"{hello}, {world}!", f"{middle}; {end}?"]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("say [[ptkptk]] now", "say ((ptkptk)) now"),
        ("say \x0150S now", "say 50S now"),
        ("--help me", " --help me"),
        ("<break/> $(x) `y`", "<break/> $(x) `y`"),
    ],
)
def test_text_is_never_a_command(tmp_path, text, plain):
    assert phonemes(with_espeak(tmp_path), text) == [espeak(plain)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["One.", "Two?!", "“Three.”", "Four"],
        ["Mr. Smith and J. R. Doe paid 3.50, e.g. at 10:30.", "So did I.", "Fine."],
        ["A heading\n", "\nA line\nthat goes on…", "Yes."],
        ["Am 3. Mai, um acht."],
    ],
)
def test_sentences(voice, sentences):
    assert [said for said, _ in listen(voice, " ".join(sentences))] == [
        x.strip() for x in sentences
    ]


@pytest.mark.parametrize("text", ["word " * 2000, "é" * 3000, "a, " * 2000, "." * 5000 + "a"])
def test_an_endless_sentence_is_divided_and_nothing_is_lost(voice, text):
    pieces = phonemes(voice, text)
    assert max(map(len, pieces)) < 1000
    assert sum(map(str.isalpha, "".join(pieces))) == sum(map(str.isalpha, text))


def test_a_long_text_keeps_in_step_with_espeak(tmp_path):
    found = phonemes(
        with_espeak(tmp_path), "Yes ... (no) ... " * 20 + "extraordinary " * 99 + "End."
    )
    assert "".join(found).count(espeak("extraordinary")) == 99
    assert found[-1].endswith(espeak("End") + ".")


@pytest.mark.parametrize("text", ["", " \n", "...", "?!"])
def test_nothing_to_say(voice, tmp_path, text):
    assert voice.speak(text).shape == with_espeak(tmp_path).speak(text).shape == (0,)


def test_options(voice, fails):
    assert (voice.sample_rate, voice.speakers, voice.speaker) == (8000, ["low", "1", "high"], None)
    assert list(listen(voice, "a")[0][1][:4]) == [0.5, 1.5, 0.25, 0]
    voice.speed, voice.variation = 2, 0.5
    for voice.speaker, number in [("high", 2), ("1", 1), ("2", 2)]:
        assert list(listen(voice, "a")[0][1][:4]) == [0.25, 0.75, 0.125, number]
    for voice.speaker in ("3", "nobody"):
        with fails("ARGUMENT", "number below 3"):
            voice.speak("a")


def test_the_first_sentence_does_not_wait_for_the_rest(tmp_path):
    voice, cancellable, said = with_espeak(tmp_path), Gio.Cancellable(), []
    voice.connect("sentence-added", lambda _, _sound, x: (said.append(x), cancellable.cancel()))
    with pytest.raises(GLib.Error, match="cancelled"):
        voice.speak("First. " + "More. " * 1_000_000, cancellable)
    assert said == ["First."]


def test_speaking_on_a_thread(voice):
    said, fractions = [], []
    voice.connect("sentence-added", lambda _, _sound, text: said.append(text))
    sound = voice.speak_finish(wait_for(voice.speak_async, "One. Two.", progress=fractions.append))
    assert (said, fractions[-1]) == (["One.", "Two."], 1)
    np.testing.assert_array_equal(sound, voice.speak("One. Two."))


def test_espeak_is_missing_or_fails(tmp_path, monkeypatch, fails):
    with fails("NOT_SUPPORTED", "espeak-ng failed"):
        with_espeak(tmp_path, "nolanguage").speak("a")
    monkeypatch.setenv("PATH", str(tmp_path))
    with fails("NOT_SUPPORTED", "espeak-ng, which is not installed"):
        with_espeak(tmp_path).speak("a")


def test_loading(tmp_path, fails):
    for path in (VOICE.parent, f"{VOICE}.json"):
        assert Synthesizer.new_from_file(path).sample_rate == 8000
    with pytest.raises(FileNotFoundError, match=r"doubler\.onnx\.json"):
        Synthesizer.new_from_file(MODELS / "doubler.onnx")
    for key, value in [
        ("phoneme_type", "pinyin"),
        ("phoneme_id_map", {}),
        ("audio", {}),
        ("speaker_id_map", {"a": 3}),
    ]:
        with pytest.raises(GLib.Error, match=f"a.onnx.json.*({key}|sample_rate)"):
            Synthesizer.new_from_file(write_voice(tmp_path / "a.onnx", **{key: value}))
    with pytest.raises(GLib.Error, match="voice"):
        with_espeak(tmp_path, "../../x")
    write_voice(tmp_path / "a.onnx").write_bytes((MODELS / "doubler.onnx").read_bytes())
    with fails("TYPE", "not a Piper voice"):
        Synthesizer.new_from_file(tmp_path / "a.onnx")
