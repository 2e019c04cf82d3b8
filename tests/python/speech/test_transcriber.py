"""On a Whisper that follows a script. tests/peers and tests/models compare with transformers."""

import json
import shutil
import sys

import numpy as np
import pytest
from bridge import GLib, GTensor, Tensor, wait_for
from gi.repository import Gio
from media import launch
from programs import run
from tiny_speech import END, RATE, WHISPER, alternate, babble, write_wav, write_whisper
from tiny_tasks import MODELS

Transcriber = GTensor.Transcriber
TEXT = "Hello, café."


def scripted(folder, *script, **options):
    return Transcriber.new_from_file(write_whisper(folder, script, **options))


def timed(transcript):
    return [(segment.start, segment.end, segment.text) for segment in transcript]


def near(*segments):
    return [(pytest.approx(a, abs=0.12), pytest.approx(b, abs=0.12), x) for a, b, x in segments]


@pytest.fixture
def transcriber():
    return Transcriber.new_from_file(WHISPER)


def test_a_transcript(tmp_path):
    transcriber = scripted(tmp_path, 0.2, " One", " two.", 1.0, 1.1, " Three.", 2.5)
    transcript = transcriber.transcribe(babble(2.5))
    assert timed(transcript) == [(0.2, 1.0, "One two."), (1.1, 2.5, "Three.")]
    assert (str(transcript), transcript.language, transcript.duration) == (
        "One two. Three.",
        "de",
        2.5,
    )


def test_scripts_without_spaces_get_none(tmp_path):
    transcriber = scripted(tmp_path, 0.0, "你好。", 1.0, 1.0, "再见。", 2.0)
    assert transcriber.transcribe(babble(2)).text == "你好。再见。"


def test_each_form_of_sound(transcriber, tmp_path):
    path = write_wav(tmp_path / "a.wav", babble(1, 44100), 44100)
    stereo = Tensor(np.stack([babble(1), 0 * babble(1)]).astype("f8"))
    stereo.requires_grad = True
    for sound in [[path], [str(path)], [stereo], [babble(1, 22050), 22050]]:
        transcript = transcriber.transcribe(*sound)
        assert timed(transcript) == near((0, 1, TEXT))
        assert transcript.duration == pytest.approx(1, abs=1e-3)


def test_languages(transcriber, fails):
    assert transcriber.languages == ["en", "de"]
    for name in ("en", "EN", "en_GB.UTF-8", "en-US"):
        transcriber.language = name
        assert transcriber.transcribe(babble(1)).language == "en"
    transcriber.language = "english"
    with fails("ARGUMENT", "“english” is none of en, de"):
        transcriber.transcribe(babble(1))


def test_an_english_model_cannot_translate(tmp_path, fails):
    (write_whisper(tmp_path) / "generation_config.json").unlink()
    transcriber = Transcriber.new_from_file(tmp_path)
    transcriber.translate = True
    assert transcriber.languages == ["en"]
    with fails("NOT_SUPPORTED", "only English"):
        transcriber.transcribe(babble(1))


def test_without_timestamps_a_window_is_a_segment(transcriber):
    transcriber.timestamps = False
    assert timed(transcriber.transcribe(babble(3))) == [(0, 3, TEXT)]


def noises():
    white, time = np.random.default_rng(0).normal(0, 0.1, 20 * RATE), np.arange(20 * RATE) / RATE
    yield from (np.zeros(0), np.zeros(1), 0 * white, white, 1e-4 * white, np.ones(RATE))
    yield np.cumsum(white) / 100
    yield np.sign(np.sin(2 * np.pi * 50 * time)) / 2
    yield np.concatenate([np.zeros(RATE), white, np.zeros(RATE)])


def test_silence_and_steady_noise_give_no_text(transcriber):
    for sound in noises():
        transcript = transcriber.transcribe(sound)
        assert (transcript.text, len(transcript), transcript.language) == ("", 0, None)


@pytest.mark.parametrize(("gain", "noise"), [(1e-3, 0), (1, 0.1)])
def test_a_faint_or_noisy_voice_is_heard(transcriber, gain, noise):
    sound = gain * babble(1) + np.random.default_rng(0).normal(0, noise, RATE)
    assert transcriber.transcribe(sound).text == TEXT


def test_an_unlikely_text_is_dropped_if_the_model_hears_no_speech(tmp_path):
    script = 0.0, dict.fromkeys((f" {n}" for n in range(200)), 12), 1.0
    assert scripted(tmp_path, *script).transcribe(babble(1)).text == "0"
    assert scripted(tmp_path, *script, no_speech=22).transcribe(babble(1)).text == ""


def test_text_where_nobody_speaks_is_dropped(tmp_path):
    transcriber = scripted(tmp_path, 0.0, " Hello.", 1.0, 2.0, " Thanks for watching!", 4.0)
    assert transcriber.transcribe(alternate(0, 1, 3)).text == "Hello."


def test_text_with_a_wrong_time_is_not_lost(transcriber):
    assert timed(transcriber.transcribe(alternate(3, 0.6))) == near((2.7, 3.6, TEXT))


def test_a_loop_is_broken(tmp_path):
    """Greedy decoding would never end."""
    transcriber = scripted(tmp_path, 0.0, ending={" la": 20, END: 19.75})
    texts = {transcriber.transcribe(babble(1)).text for _ in range(2)}
    assert len(texts) == 1
    assert 1 <= len(texts.pop().split()) < 12


def test_windows_end_in_pauses_and_skip_silence(tmp_path):
    """A window lasts 4 s. One that took a pause for its end would cut a stretch in two."""
    transcriber = scripted(tmp_path, 0.0, " Hello.", 4.0)
    transcript = transcriber.transcribe(alternate(0, 3, 0.4, 2.4, 0.4, 2, 30, 1, 9))
    stretches = [(0, 3.2), (3.2, 6), (6, 8.5), (37.9, 39.5)]
    assert timed(transcript) == near(*((start, end, "Hello.") for start, end in stretches))
    assert transcript.duration == pytest.approx(48.2)


def test_without_a_pause_the_last_segment_is_decoded_again(tmp_path):
    transcriber = scripted(tmp_path, 0.0, " Whole.", 3.0, 3.0, " Cut", 4.0)
    whole = [(0, 3, "Whole."), (3, 6, "Whole."), (6, 9, "Whole."), (9, 10, "Cut")]
    assert timed(transcriber.transcribe(babble(10))) == near(*whole)


def test_speech_after_an_early_end_is_not_lost(transcriber):
    transcript = transcriber.transcribe(alternate(0, 1, 0.4, 1.6))
    assert timed(transcript) == near((0, 1, TEXT), (1.2, 2.2, TEXT))


def test_speech_after_a_short_first_segment_is_not_lost(tmp_path):
    transcriber = scripted(tmp_path, 0.0, " Yes.", 0.6, 0.6)
    assert transcriber.transcribe(alternate(0, 0.6, 0.4, 0.4)).text == "Yes. Yes."


def test_segments_stream_in_order_with_progress(transcriber, tmp_path):
    path, events = write_wav(tmp_path / "a.wav", alternate(*[5, 1] * 5)), []
    transcriber.connect("segment-added", lambda _, segment, all: events.append((segment, len(all))))
    fractions = []
    result = wait_for(transcriber.transcribe_async, path, progress=fractions.append)
    transcript = transcriber.transcribe_finish(result)
    assert events == [(segment, i + 1) for i, segment in enumerate(transcript)]
    assert [round(segment.start) for segment in transcript] == [5, 11, 17, 23, 29]
    assert (fractions == sorted(fractions), fractions[-1]) == (True, 1)


def test_the_call_may_end_in_a_handlers_own_main_loop(transcriber):
    results, starts = [], []

    def wait_in_handler(_transcriber, segment, _transcript):
        starts.append(round(segment.start))
        while len(starts) == 1 and not results:
            GLib.MainContext.default().iteration(True)

    transcriber.connect("segment-added", wait_in_handler)
    transcriber.transcribe_async(alternate(*[5, 1] * 200), callback=lambda _, x: results.append(x))
    while not results:
        GLib.MainContext.default().iteration(True)
    assert starts == list(range(5, 1200, 6))


def test_a_call_keeps_the_samples_and_options_of_its_start(transcriber):
    sound = Tensor(babble(1))

    def start(callback):
        transcriber.transcribe_async(sound, callback=callback)
        transcriber.language = "none"
        sound.fill(0)

    assert transcriber.transcribe_finish(wait_for(start)).text == TEXT


def test_a_cancel_stops_it_after_that_segment(transcriber):
    cancellable, seen = Gio.Cancellable(), []
    transcriber.connect("segment-added", lambda *_: (seen.append(1), cancellable.cancel()))
    with pytest.raises(GLib.Error, match="cancelled"):
        transcriber.transcribe(alternate(*[5, 1] * 5), cancellable=cancellable)
    assert len(seen) == 1


def test_an_hour_takes_no_more_memory_than_a_minute(tmp_path):
    def peak_megabytes(minutes):
        sound = f"audiotestsrc wave=ticks sine-periods-per-tick=200 num-buffers={60 * minutes}"
        path = launch(
            f"{sound} samplesperbuffer=8000 ! audio/x-raw,rate=8000 ! flacenc", tmp_path / "a"
        )
        code = f"from bridge import *; print(len(GTensor.Transcriber.new_from_file('{WHISPER}')"
        code += f".transcribe('{path}')), open('/proc/self/status').read().split('VmHWM:')[1])"
        n_segments, kilobytes, *_ = run(sys.executable, "-c", code).stdout.split()
        assert int(n_segments) > 10 * minutes
        return int(kilobytes) / 1000

    assert peak_megabytes(60) < peak_megabytes(1) + 5


def test_wrong_sounds(transcriber, fails):
    for code, text, *sound in [
        ("DTYPE", "floats from −1 to 1", np.zeros(5, "i2")),
        ("SHAPE", "(channels, frames)", np.zeros((100, 2))),
        ("ARGUMENT", "not finite", np.array([np.inf])),
        ("ARGUMENT", "sample_rate", np.zeros(5), 16),
    ]:
        with fails(code, text):
            transcriber.transcribe(*sound)
    with fails("UNDEFINED", "not loaded"):
        Transcriber().transcribe(babble(1))


@pytest.mark.parametrize("name", ["", "config.json", "model.safetensors"])
@pytest.mark.parametrize("precision", ["exact", GTensor.Precision.INT8])
def test_loading(name, precision):
    result = wait_for(Transcriber.new_from_gfile_async, WHISPER / name, precision)
    assert Transcriber.new_from_gfile_finish(result).transcribe(babble(1)).text == TEXT


def test_wrong_models(tmp_path, fails):
    with fails("NOT_SUPPORTED", "cannot transcribe with the architecture “llama”"):
        Transcriber.new_from_file(MODELS / "llama")
    with fails("NOT_SUPPORTED", "cannot generate text with the architecture “whisper”"):
        GTensor.TextGenerator.new_from_file(WHISPER)
    with fails("NOT_SUPPORTED", "safetensors"):
        Transcriber.new_from_file(MODELS / "detector.onnx")
    with fails("ARGUMENT", "exact, int8"):
        Transcriber.new_from_file(WHISPER, "int4")

    config = json.loads((write_whisper(tmp_path) / "config.json").read_text())
    for change, text in [({"encoder_layers": 2}, "lacks"), ({"num_mel_bins": 80}, "conv1")]:
        (tmp_path / "config.json").write_text(json.dumps(config | change))
        with fails("INVALID_FILE", text):
            Transcriber.new_from_file(tmp_path)
    shutil.copy(MODELS / "llama/tokenizer.json", write_whisper(tmp_path))
    with fails("INVALID_FILE", "<|endoftext|>"):
        Transcriber.new_from_file(tmp_path)


def test_the_precision_is_fixed_at_load():
    transcriber = Transcriber.new_from_file(WHISPER, "int8")
    assert transcriber.precision == GTensor.Precision.INT8
    with pytest.raises(AttributeError):
        transcriber.precision = "exact"
