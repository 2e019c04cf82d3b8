"""The GStreamer element, on a Whisper that follows a script."""

import subprocess

import gi
import numpy as np
import pytest
from tiny_speech import RATE, WHISPER, alternate, write_wav, write_whisper

gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init([])
TEXT, PATIENCE = "Hello, café.", 20 * Gst.SECOND
CAPS = f"audio/x-raw,format=F32LE,layout=interleaved,rate={RATE},channels=1"
ENDINGS = Gst.MessageType.EOS | Gst.MessageType.ERROR


class Captions:
    def __init__(self, model=WHISPER, options=""):
        self.pipeline = Gst.parse_launch(
            f"appsrc name=source format=time caps={CAPS} ! gtensorcaptions model={model} {options}"
            " ! fakesink name=sink signal-handoffs=true"
        )
        self.source, self.buffers = self.pipeline.get_by_name("source"), []
        self.pipeline.get_by_name("sink").connect("handoff", self.keep)
        self.pipeline.set_state(Gst.State.PLAYING)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.pipeline.set_state(Gst.State.NULL)

    def keep(self, _sink, buffer, _pad):
        text = buffer.extract_dup(0, buffer.get_size()).decode()
        self.buffers.append((buffer.pts / Gst.SECOND, buffer.duration / Gst.SECOND, text))

    def push(self, samples, start):
        buffer = Gst.Buffer.new_wrapped(samples.astype("f4").tobytes())
        buffer.pts = round(start * Gst.SECOND)
        self.source.emit("push-buffer", buffer)

    def wait(self, types=Gst.MessageType.ELEMENT | ENDINGS):
        return self.pipeline.get_bus().timed_pop_filtered(PATIENCE, types)

    def next_caption(self):
        fields = self.wait().get_structure()
        assert fields.get_name() == "gtensor-caption"
        return fields.get_string("text"), fields.get_boolean("final")[1]

    def finish(self):
        self.source.emit("end-of-stream")
        assert self.wait(ENDINGS).type == Gst.MessageType.EOS
        return self.buffers


def near(*starts):
    return [(pytest.approx(start, abs=0.1), pytest.approx(1, abs=0.1), TEXT) for start in starts]


def test_text_is_provisional_until_a_pause():
    with Captions() as captions:
        captions.push(alternate(2, 1), 0)
        assert (captions.next_caption(), captions.buffers) == ((TEXT, False), [])
        captions.push(alternate(0.8), 3)
        assert captions.next_caption() == (TEXT, True)
        assert captions.finish() == near(1.7)


def test_provisional_text_can_be_pushed_too():
    with Captions(options="push-provisional=true precision=int8 language=en") as captions:
        captions.push(alternate(0, 1), 0)
        assert captions.next_caption() == (TEXT, False)
        assert captions.finish() == near(0, 0)


def test_the_end_and_a_jump_in_time_close_an_utterance():
    with Captions() as captions:
        captions.push(alternate(0, 1), 5)
        captions.push(alternate(0, 1), 100)
        assert captions.finish() == near(5, 100)


def test_a_flush_drops_the_sound_and_goes_on():
    with Captions() as captions:
        captions.push(alternate(0, 1), 0)
        assert captions.next_caption() == (TEXT, False)
        for event in (Gst.Event.new_flush_start(), Gst.Event.new_flush_stop(True)):
            assert captions.source.send_event(event)
        captions.push(alternate(0, 1), 7)
        assert [text for _, _, text in captions.finish()] == [TEXT]


def test_noise_gives_nothing():
    with Captions() as captions:
        captions.push(np.random.default_rng(0).normal(0, 0.1, 90 * RATE), 0)
        assert captions.finish() == []


def test_endless_speech_is_covered_once(tmp_path):
    with Captions(write_whisper(tmp_path, [0.0, " On.", 30.0], seconds=30)) as captions:
        captions.push(alternate(0, 70), 0)
        starts, durations, _ = zip(*captions.finish(), strict=True)
    np.testing.assert_allclose([*starts, 70], np.cumsum([0, *durations]), atol=0.02)
    assert max(durations) <= 20


def test_it_stops_at_any_moment_and_starts_again():
    captions = Captions()
    for _ in range(10):
        captions.push(alternate(*[1, 1] * 50), 0)
        assert captions.pipeline.set_state(Gst.State.NULL) == Gst.StateChangeReturn.SUCCESS
        captions.pipeline.set_state(Gst.State.PLAYING)
    with captions:
        captions.buffers.clear()
        captions.push(alternate(0, 1), 0)
        assert captions.finish()[-1:] == near(0)


@pytest.mark.parametrize(
    ("model", "options", "text"), [("none", "", "none"), (WHISPER, "language=xx", "“xx”")]
)
def test_an_error_reaches_the_bus(model, options, text):
    with Captions(model, options) as captions:
        captions.push(alternate(0, 1, 1), 0)
        assert text in captions.wait(ENDINGS).parse_error()[0].message


def test_the_command_line(tmp_path):
    path = write_wav(tmp_path / "a.wav", alternate(1, 1, 30, 1, 1), 16000)
    line = f"filesrc location={path} ! decodebin ! audioconvert ! audioresample"
    line += f" ! gtensorcaptions model={WHISPER} ! fdsink"
    command = ["gst-launch-1.0", "-q", *line.split()]
    assert subprocess.check_output(command, text=True, timeout=60) == TEXT * 2
