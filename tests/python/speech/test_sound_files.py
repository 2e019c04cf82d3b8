import os
import socket
import subprocess
import sys
import wave

import numpy as np
import pytest
from bridge import GLib, GTensor, Tensor, wait_for
from gi.repository import Gio
from media import PICTURES, RECIPES, convert, launch
from tiny_speech import RATE, write_wav

AudioReader = GTensor.AudioReader
SECONDS = 4


def sweep(rate, delay=0):
    """It never repeats, so a shift in time shows."""
    time = np.arange(SECONDS * rate) / rate - delay
    return 0.5 * np.sin(2 * np.pi * (200 + 50 * time) * time) * np.sin(np.pi * time / SECONDS)


def read(path, *options):
    with AudioReader.new_from_file(path, *options) as reader:
        return np.asarray(reader.read())


def assert_sounds_like(found, expected, tolerance=0.02):
    """A lossy codec pads the end."""
    assert -2 <= len(found) - len(expected) < 2000
    length = min(len(found), len(expected))
    assert np.std(found[:length] - expected[:length]) < tolerance


@pytest.fixture
def wav(tmp_path):
    return write_wav(tmp_path / "a.wav", sweep(RATE))


def test_a_file_comes_as_it_is(tmp_path):
    samples = np.random.default_rng(0).integers(-32768, 32768, (2, 70001)) / 32768
    reader = AudioReader.new_from_file(write_wav(tmp_path / "ä b#1%20.WAV", samples, 22050))
    assert (reader.sample_rate, reader.channels) == (22050, 2)
    assert reader.duration == pytest.approx(70001 / 22050)
    pieces = [np.asarray(reader.read(count)) for count in (1, 50000, 50000, 5)]
    assert [piece.shape for piece in pieces] == [(2, 1), (2, 50000), (2, 20000), (2, 0)]
    np.testing.assert_array_equal(np.hstack(pieces), samples)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_the_rate_changes(wav, rate):
    """GStreamer's filter delays by an eighth of a sample."""
    assert_sounds_like(read(wav, rate)[0], sweep(rate, delay=1 / 8 / RATE), 1e-3)


@pytest.mark.parametrize("count", [2, 3, 6, 12])
def test_channels_mix(tmp_path, count):
    path = write_wav(tmp_path / "a.wav", np.tile(sweep(RATE), (count, 1)))
    assert read(path).shape == (count, SECONDS * RATE)
    assert_sounds_like(read(path, 0, 1)[0], sweep(RATE), 1e-3)
    for channel in read(path, 0, 2):
        assert_sounds_like(channel, sweep(RATE), 1e-3)


@pytest.mark.parametrize("name", RECIPES)
def test_each_kind_of_file_gives_the_same_sound(wav, name):
    (found,) = read(convert(wav, name, SECONDS).rename(wav.with_name("no suffix")), RATE, 1)
    if name.endswith("mp3"):
        # Its decoders keep the encoder's delay.
        found = found[np.correlate(found, sweep(RATE)[: 3 * RATE])[:2000].argmax() :]
    assert_sounds_like(found, sweep(RATE))


def test_sound_that_starts_late_keeps_its_time(wav):
    recipe = RECIPES["video.webm"]
    sound = "audiotestsrc timestamp-offset=2000000000 num-buffers=40 ! audioconvert"
    (found,) = read(
        launch(f"{sound} ! {recipe.format(frames=8)}", wav.with_name("a.webm")), RATE, 1
    )
    assert np.argmax(abs(found) > 0.1) / RATE == pytest.approx(2, abs=0.05)


def test_a_chained_ogg_file_is_read_whole(wav):
    parts = [convert(wav, name, SECONDS).read_bytes() for name in ("speech.ogg", "speech.opus")]
    wav.write_bytes(b"".join(parts))
    (found,) = read(wav)
    assert len(found) == pytest.approx(2 * SECONDS * RATE, abs=1000)


@pytest.mark.parametrize("name", ["8k.wav", "44k-stereo.flac", "video.webm", "video.mov"])
def test_a_cut_file_fails(wav, name, fails):
    path = convert(wav, name, SECONDS)
    os.truncate(path, path.stat().st_size * 3 // 5)
    with fails("INVALID_FILE", name):
        read(path)


def test_a_stream_of_wav_has_no_length_to_check(wav):
    data = bytearray(wav.read_bytes())
    data[4:8], data[40:44] = (0x7FFFF024).to_bytes(4, "little"), (0x7FFFF000).to_bytes(4, "little")
    wav.write_bytes(data)
    assert_sounds_like(read(wav)[0], sweep(RATE), 1e-4)


def test_files_without_sound(tmp_path, fails):
    path = tmp_path / "a"
    for content, text in [
        (b"", "the file is empty"),
        (b"some notes\n" * 50, "not a sound file"),
        (np.random.default_rng(0).bytes(5000), "not a sound file"),
        (write_wav(path, []).read_bytes(), "a: "),
        (write_wav(path, sweep(RATE)).read_bytes()[:30], "a: "),
        (launch(f"{PICTURES.format(frames=3)} ! vp8enc ! webmmux", path).read_bytes(), "no sound"),
        (launch(f"{PICTURES.format(frames=1)} ! pngenc", path).read_bytes(), "no sound"),
    ]:
        path.write_bytes(content)
        with fails("INVALID_FILE", text):
            read(path)
    with pytest.raises(FileNotFoundError, match=r"none\.wav"):
        read(tmp_path / "none.wav")
    with pytest.raises(GLib.Error, match="regular"):
        read(tmp_path)


def test_a_playlist_is_not_followed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        path = tmp_path / "a.m3u8"
        path.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        with pytest.raises(GLib.Error, match=r"a\.m3u8"):
            read(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def read_without(plugin, path):
    """In a process whose GStreamer lacks the plugin. Gives the last line of its complaint."""
    command = ["pkg-config", "--variable=pluginsdir", "gstreamer-1.0"]
    system, folder = subprocess.check_output(command, text=True).strip(), path.with_name("plugins")
    folder.mkdir()
    names = "app audioconvert audiorate audioresample coreelements gio playback typefindfunctions"
    for name in {*names.split(), "matroska", "ogg", "vorbis", "vpx"} - {plugin}:
        (folder / f"libgst{name}.so").symlink_to(f"{system}/libgst{name}.so")
    variables = {"GST_PLUGIN_SYSTEM_PATH_1_0": str(folder), "GST_REGISTRY": f"{folder}.bin"}
    code = f"from bridge import *; GTensor.AudioReader.new_from_file('{path}').read()"
    command, environment = [sys.executable, "-c", code], os.environ | variables
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return process.stderr.strip().rpartition("\n")[2]


@pytest.mark.parametrize(
    ("plugin", "name", "text"),
    [
        ("vorbis", "speech.ogg", "decodes Vorbis"),
        ("vorbis", "video.webm", "decodes Vorbis"),
        ("matroska", "video.webm", "decodes WebM"),
        ("flac", "44k-stereo.flac", "FLAC"),
        ("playback", "speech.ogg", "“decodebin”"),
    ],
)
def test_a_missing_plugin_is_named(wav, plugin, name, text):
    assert text in read_without(plugin, convert(wav, name, SECONDS))


def test_the_pictures_need_no_decoder(wav):
    assert read_without("vpx", convert(wav, "video.webm", SECONDS)) == ""


def test_misuse(wav, fails):
    for options in [(999, 1), (-1, 1), (RATE, 65), (RATE, -1)]:
        with fails("ARGUMENT", "must be from"):
            AudioReader.new_from_file(wav, *options)
    reader, cancellable = AudioReader.new_from_file(wav), Gio.Cancellable()
    with fails("ARGUMENT", "max_frames"):
        reader.read(-1)
    cancellable.cancel()
    with pytest.raises(GLib.Error, match="cancelled"):
        reader.read(0, cancellable)
    with fails("STATE", "open the file again"):
        reader.read()
    reader.close()
    with fails("STATE", "closed"):
        reader.read()


def test_reading_on_a_thread(wav, fails):
    reader = AudioReader.new_from_gfile_finish(wait_for(AudioReader.new_from_gfile_async, wav))

    def start(callback):
        reader.read_async(callback=callback)
        with fails("STATE", "busy"):
            reader.read()
        reader.close()

    assert_sounds_like(np.asarray(reader.read_finish(wait_for(start)))[0], sweep(RATE), 1e-4)


def test_a_saved_wav_has_the_samples(tmp_path):
    levels = np.random.default_rng(0).integers(-32768, 32768, (2, 20000))
    samples = levels / 32768
    samples[:, 0], levels[:, 0] = [2, -2], [32767, -32768]
    Tensor(samples).save_audio_to_file(tmp_path / "a.WAV", 22050)
    with wave.open(str(tmp_path / "a.WAV")) as file:
        assert file.getparams()[:4] == (2, 2, 22050, 20000)
        np.testing.assert_array_equal(
            np.frombuffer(file.readframes(20000), "<i2"), levels.T.ravel()
        )


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize(
    ("suffix", "mark"), [("wav", b"WAVE"), ("flac", b"fLaC"), ("ogg", b"vorbis"), ("opus", b"Opus")]
)
def test_saved_sound_comes_back(tmp_path, suffix, mark, count):
    path, gains = tmp_path / f"a.{suffix}", np.array([1, 0.7, 0.4, 0, 0.2, -0.5][:count])
    tensor = Tensor(np.outer(gains, sweep(22050)))
    assert tensor.save_audio_to_gfile_finish(
        wait_for(tensor.save_audio_to_gfile_async, path, 22050)
    )
    assert mark in path.read_bytes()[:64]
    assert AudioReader.new_from_file(path).duration == pytest.approx(SECONDS, abs=0.03)
    for gain, channel in zip(gains, read(path, 22050), strict=True):
        assert_sounds_like(channel, gain * sweep(22050))


@pytest.mark.parametrize("rate", [1000, 8000, 11111, 192000])
@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "opus"])
def test_short_sounds_and_odd_rates(tmp_path, capfd, suffix, rate):
    for length in (rate // 50, 4608, 4700):
        Tensor(sweep(RATE)[:length]).save_audio_to_file(tmp_path / f"a.{suffix}", rate)
        (found,) = read(tmp_path / f"a.{suffix}", rate)
        assert len(found) / rate == pytest.approx(length / rate, abs=0.03 * (suffix[0] == "o"))
    assert capfd.readouterr().err == ""


def test_a_refused_save_leaves_the_file(wav, fails):
    old = wav.read_bytes()
    for code, text, samples, rate in [
        ("DTYPE", "not int16", np.zeros(5, "i2"), RATE),
        ("SHAPE", "(channels, frames)", np.zeros((1000, 2)), RATE),
        ("SHAPE", "no sound", np.zeros(0), RATE),
        ("ARGUMENT", "not finite", np.array([0, np.nan]), RATE),
        ("ARGUMENT", "sample_rate", np.zeros(5), 0),
        ("ARGUMENT", "channels", np.zeros((9, 5)), RATE),
    ]:
        with fails(code, text):
            Tensor(samples).save_audio_to_file(wav, rate)
    with fails("ARGUMENT", ".flac"):
        Tensor(np.zeros(5)).save_audio_to_file(wav.with_suffix(".mp3"), RATE)
    with fails("ARGUMENT", "“frames” must be from 17"):
        Tensor(np.zeros(5)).save_audio_to_file(wav, RATE, GTensor.AudioFormat.FLAC)
    with fails("NOT_SUPPORTED", "700001 Hz"):
        Tensor(np.zeros(50)).save_audio_to_file(wav, 700001, GTensor.AudioFormat.FLAC)
    assert ([*wav.parent.iterdir()], wav.read_bytes()) == ([wav], old)
