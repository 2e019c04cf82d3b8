"""Published Whisper models against transformers, and a Piper voice against Whisper."""

import functools
import json
import re
import subprocess

import numpy as np
import pytest
import scipy.signal
import spoken_text
import transformers
from bridge import GTensor
from media import convert
from programs import BUILD, fetch
from spoken_text import find_lost_or_doubled, split_words, word_error_rate
from tiny_speech import RATE

quick = pytest.mark.quick
TINY, BASE = "openai/whisper-tiny", "openai/whisper-base"
TEXTS = {
    "en": "The train to the coast leaves at nine. Please bring a warm coat, and do not be late.",
    "de": "Guten Morgen. Heute ist das Wetter sehr schön, und wir gehen zusammen in die Stadt.",
    "es": "Buenos días. Hoy hace muy buen tiempo, y vamos a caminar por la ciudad con los niños.",
}
SECONDS = 100


@functools.cache
def clip(language):
    """There is no Piper voice at hand for the other languages."""
    if language == "en":
        samples = np.asarray(spoken_text.load_voice().speak(TEXTS["en"]))
    else:
        command = ["espeak-ng", "--stdout", "-s", "135", "-v", language, TEXTS[language]]
        samples = np.frombuffer(subprocess.check_output(command)[44:], "i2") / 32768
    return scipy.signal.resample_poly(samples, RATE, 22050).astype("f4")


@functools.cache
def load(name):
    return GTensor.Transcriber.new_from_file(fetch(name))


@functools.cache
def load_reference(name):
    folder = fetch(name)
    network = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype="float32")
    return transformers.WhisperProcessor.from_pretrained(folder), network


def assert_same_tokens(folder, name, language, task="transcribe", times=False, prompt=""):
    processor, network = load_reference(name)
    features = processor(clip(language), sampling_rate=RATE, return_tensors="pt").input_features
    options = {"prompt_ids": processor.get_prompt_ids(prompt, "pt")} if prompt else {}
    options |= {} if name.endswith(".en") else {"task": task}
    (expected,) = network.generate(features, return_timestamps=times, **options).tolist()

    clip(language).tofile(folder / "in")
    arguments = [task, fetch(name), folder / "in", "times" if times else "plain", prompt]
    output = subprocess.check_output([BUILD / "tests/peers/speech-driver", *arguments], text=True)
    assert output.split() == [language, *map(str, expected)]


@quick
@pytest.mark.parametrize("times", [False, True])
@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("name", [TINY, BASE])
def test_greedy_tokens(tmp_path, name, language, times):
    assert_same_tokens(tmp_path, name, language, times=times)


@quick
def test_translating_and_prompting(tmp_path):
    assert_same_tokens(tmp_path, BASE, "es", task="translate")
    assert_same_tokens(tmp_path, BASE, "en", prompt="all in lower case and without commas")


@pytest.mark.parametrize("size", ["tiny.en", "small", "large-v3-turbo"])
def test_other_sizes(tmp_path, size):
    assert_same_tokens(tmp_path, f"openai/whisper-{size}", "en", times=True)


@quick
def test_a_prompt_stays_text_and_may_be_long():
    transcriber = GTensor.Transcriber.new_from_file(fetch(TINY))
    transcriber.prompt = "Some notes. " * 9999 + "<|de|><|translate|><|endoftext|><|1.00|> The end."
    assert word_error_rate(TEXTS["en"], transcriber.transcribe(clip("en")).text) < 0.15


@quick
def test_noise_gives_no_text():
    noise, times = np.random.default_rng(0).normal(0, 0.1, 20 * RATE), np.arange(20 * RATE) / RATE
    knocks = noise * np.exp(-20 * (times % 1.7))
    waves = np.cumsum(noise) % 1 / 50 + noise * (1.1 + np.sin(4 * np.pi * times))
    assert [load(TINY).transcribe(sound).text for sound in (knocks, waves)] == ["", ""]


@quick
@pytest.mark.parametrize("precision", ["exact", "int8"])
def test_whisper_reads_back_what_a_voice_speaks(precision):
    transcriber = GTensor.Transcriber.new_from_file(fetch(BASE), precision)
    voice = GTensor.Synthesizer.new_from_file(fetch(spoken_text.VOICE))
    lengths = []
    for voice.speed in (1, 1.4):
        GTensor.Generator.get_default().reseed(0)
        sound = scipy.signal.resample_poly(voice.speak(TEXTS["en"]), RATE, voice.sample_rate)
        lengths.append(len(sound))
        assert word_error_rate(TEXTS["en"], transcriber.transcribe(sound).text) < 0.15
    assert lengths[1] < 0.9 * lengths[0]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    return path, " ".join(spoken_text.record(path, SECONDS))


@functools.cache
def transcribe(path, *options):
    """By the command, since the peers' Python has a GLib of its own."""
    command = [BUILD / "gtensor/cli/gtensor", "transcribe", fetch(BASE), path, "--json", *options]
    return json.loads(subprocess.check_output(command))


@quick
def test_no_word_is_lost_or_doubled_where_windows_meet(recording):
    path, spoken = recording
    whole, windows = transcribe(path), transcribe(path, "--set", "timestamps=false")["segments"]
    assert word_error_rate(spoken, whole["text"]) < 0.05
    assert len(windows) > SECONDS / 30
    for window in windows:
        before = " ".join(x["text"] for x in whole["segments"] if x["start"] < window["end"] - 0.5)
        assert len(split_words(before)) not in find_lost_or_doubled(spoken, whole["text"])


@quick
@pytest.mark.parametrize("name", ["8k.wav", "44k-stereo.flac", "speech.opus", "video.webm"])
def test_each_kind_of_file_gives_nearly_the_same_words(recording, name):
    path, _ = recording
    assert (
        word_error_rate(transcribe(path)["text"], transcribe(convert(path, name, SECONDS))["text"])
        < 0.04
    )


@quick
def test_live_captions_have_the_words(recording):
    path, spoken = recording
    line = f"filesrc location={path} ! wavparse ! audioconvert ! audioresample"
    line += f" ! gtensorcaptions model={fetch(BASE)} ! fakesink"
    messages = subprocess.check_output(["gst-launch-1.0", "-m", *line.split()], text=True)
    finals = re.findall(r"text=\(string\)(.*), final=\(boolean\)true", messages)
    assert word_error_rate(spoken, " ".join(finals).replace("\\", "")) < 0.05
