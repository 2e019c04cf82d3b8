import html
import json
import os
import pty
import subprocess
import sys
import wave

import pytest
from programs import BUILD, LANGUAGES, SOURCE, run
from tiny_speech import VOICE, WHISPER, alternate, babble, write_wav, write_whisper

GTENSOR = BUILD / "gtensor/cli/gtensor"
TRICKY = '<i>a</i> &amp; {\\an8}"\n\n2\n00:00:01,000 --> 00:00:02,000\r\x1b[2J'


def output(*arguments):
    process = run(GTENSOR, *arguments)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


@pytest.fixture
def sound(tmp_path):
    return write_wav(tmp_path / "a.wav", alternate(0, 1, 64.3, 1))


def test_formats(sound):
    assert output("transcribe", WHISPER, sound) == "Hello, café.\n" * 2
    report = json.loads(
        output("transcribe", WHISPER, sound, "--json", "-l", "en", "--precision=int8")
    )
    late = report["segments"][1]["start"]
    assert 65 <= late < 65.3
    assert report == {
        "text": "Hello, café. Hello, café.",
        "language": "en",
        "duration": 66.3,
        "segments": [
            {"start": x, "end": pytest.approx(x + 1), "text": "Hello, café."} for x in (0, late)
        ],
    }
    times = [
        "00:00:00.000 --> 00:00:01.000",
        f"00:01:{late - 60:06.3f} --> 00:01:{late - 59:06.3f}",
    ]
    cues = [f"{line}\nHello, café.\n\n" for line in times]
    assert output("transcribe", WHISPER, sound, "-f", "vtt") == "".join(["WEBVTT\n\n", *cues])
    srt = "".join(f"{i + 1}\n{cue.replace('.', ',', 2)}" for i, cue in enumerate(cues))
    assert output("transcribe", WHISPER, sound, "--format", "SRT") == srt


def test_text_stays_text(tmp_path):
    model, path = write_whisper(tmp_path, [0.0, TRICKY, 1.0]), write_wav(tmp_path / "a", babble(1))
    text, srt, vtt, as_json = (
        output("transcribe", model, path, "-f", name) for name in ("text", "srt", "vtt", "json")
    )
    line = TRICKY.translate(dict.fromkeys(range(32), " "))
    assert (text, json.loads(as_json)["text"]) == (line + "\n", TRICKY)
    assert srt.splitlines()[2:] == [line.translate(str.maketrans("<>{}\\", "＜＞｛｝＼")), ""]
    (cue,) = vtt.split("\n\n")[1:-1]
    assert (html.unescape(cue.splitlines()[1]), cue.count("-->"), "<" in cue) == (line, 1, False)


def test_silence_gives_empty_but_valid_output(tmp_path):
    path = write_wav(tmp_path / "a.wav", alternate(1))
    found = [output("transcribe", WHISPER, path, "-f", name) for name in ("text", "srt", "vtt")]
    assert found == ["", "", "WEBVTT\n\n"]
    assert json.loads(output("transcribe", WHISPER, path, "--json"))["language"] is None


def test_a_cut_file_gives_what_it_has_and_then_fails(sound):
    os.truncate(sound, 50_000)
    process = run(GTENSOR, "transcribe", WHISPER, sound)
    assert (process.returncode, process.stdout) == (1, "Hello, café.\n")
    assert "cut short" in process.stderr


def test_a_terminal_gets_a_progress_bar(sound):
    ours, theirs = pty.openpty()
    command, variables = [GTENSOR, "transcribe", WHISPER, sound], os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=theirs, stderr=theirs, env=variables, check=True)
    shown = os.read(ours, 65536).decode()
    assert "Transcribing [" in shown
    assert [line.rpartition("\x1b[K")[2][:5] for line in shown.split("\r\n")] == [
        *["Hello"] * 2,
        "",
    ]


def test_speaking(tmp_path):
    path = tmp_path / "a.wav"
    options = ["--output", path, "--speed", "2", "--speaker", "high", "--json"]
    report = json.loads(output("speak", VOICE, "Hi.", *options))
    with wave.open(str(path)) as file:
        assert report["duration"] * report["sample_rate"] == pytest.approx(file.getnframes())
        assert (file.getframerate(), report["path"]) == (8000, str(path))
        assert list(memoryview(file.readframes(4)).cast("h")) == [64, 96, 32, 256]
    spoken = path.read_bytes()
    subprocess.run([GTENSOR, "speak", VOICE, *options], input=b"Hi.\n", check=True)
    assert path.read_bytes() == spoken


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["transcribe", WHISPER], 2, "usage"),
        (["transcribe", WHISPER, "a", "b"], 2, "usage"),
        (["transcribe", WHISPER, "a", "-f", "ass"], 2, "text, srt, vtt, json"),
        (["transcribe", WHISPER, "none.wav"], 1, "none.wav"),
        (["speak", VOICE, "a"], 2, "--output"),
        (["speak", VOICE, "a", "-o", "a.mp3"], 2, "--output"),
        (["speak", VOICE, "a", "-o", "a.wav", "--speed", "9"], 2, "speed"),
        (["speak", VOICE, "...", "-o", "a.wav"], 1, "no sound to save"),
    ],
)
def test_mistakes(arguments, status, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    process = run(GTENSOR, *arguments)
    assert (process.returncode, text in process.stderr, [*tmp_path.iterdir()]) == (status, True, [])


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_examples(language, sound):
    command = {
        "python": [sys.executable, SOURCE / "examples/python/transcribe.py"],
        "gjs": ["gjs", "-m", SOURCE / "examples/gjs/transcribe.js"],
    }.get(language, [BUILD / f"examples/transcribe-{language}"])
    assert run(*command, WHISPER, sound).stdout == "0 s: Hello, café.\n65 s: Hello, café.\n"
    assert run(*command, WHISPER, "none").returncode == 1
