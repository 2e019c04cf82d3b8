"""Speech, on two threads, each job in a new process.

The recordings are a Piper voice reading the GPL and the GFDL, with pauses of up to 4 s. Whisper
decodes greedily with timestamps, and its times include loading the model. faster-whisper runs with
its voice filter, both in batches of 8 and one window at a time, and each column takes the better of
the two. It loads files that are converted already, and we quantize as we load. whisper.cpp and the
single windows run once. whisper.cpp has float16 or Q8_0 weights. Memory is the process's peak.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import wave
from pathlib import Path

import packages
import spoken_text
from bridge import GLib, GTensor
from gi.repository import Gio
from harness import HERE, OURS, duration, print_header, print_row, ratio_cell, selected
from programs import BUILD, fetch

FOLDER = packages.CACHE / "speech"
# faster-whisper 1.2.1 passes an option that PyAV 19 has dropped.
PEERS = ["faster-whisper", "av<19", "pywhispercpp", "piper-tts"]
SIZES = ["base", "small"]
PRECISIONS = ["float32", "int8"]
VOICES = {"ljspeech, medium": spoken_text.VOICE}
VOICES["cori, high"] = f"{spoken_text.VOICES}/en/en_GB/cori/high/en_GB-cori-high.onnx"
N_THREADS, ROUNDS = 2, 3


def get_peers_python():
    """One without PyTorch, which faster-whisper would import."""
    python = FOLDER / "peers/bin/python"
    if not python.with_name("piper").exists():
        subprocess.check_call([sys.executable, "-m", "venv", python.parents[1]])
        subprocess.check_call([python, "-m", "pip", "install", "--quiet", *PEERS])
    return python


def get_model(engine, size, precision, options):
    folder = fetch(f"openai/whisper-{size}")
    if engine == OURS:
        return folder
    kind = "ggml" if engine == "whisper.cpp" else "ctranslate2"
    path = FOLDER / f"{size}-{precision}.{kind}"
    tools = packages.install("ctranslate2", options.peer_python)
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            made = Path(scratch, "model")
            command = [
                options.peer_python,
                HERE / "convert_whisper.py",
                kind,
                folder,
                precision,
                made,
            ]
            subprocess.check_call(command, env=os.environ | {"PYTHONPATH": str(tools)})
            made.rename(path)
    return path


def run(engine, *arguments):
    python = sys.executable if engine.startswith(OURS) else get_peers_python()
    command = [
        python,
        "-W",
        "ignore",
        HERE / "speech_engines.py",
        engine,
        str(N_THREADS),
        *arguments,
    ]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def tabulate_speed(scratch, options):
    path = scratch / "four.wav"
    spoken_text.record(path, 240)
    titles = ["faster-whisper", "Against its int8", "whisper.cpp", "Memory, in that order"]
    print_header("Four minutes of speech", OURS, *titles)
    for size in selected(SIZES, options):
        jobs = [(engine, each) for each in PRECISIONS for engine in (OURS, "batched")]
        rounds = jobs * (options.rounds or ROUNDS)
        rounds += [
            (engine, each) for each in PRECISIONS for engine in ("sequential", "whisper.cpp")
        ]
        seconds, megabytes = {}, {}
        for job in rounds:
            result = run(job[0], get_model(job[0], size, job[1], options), job[1], path)
            seconds.setdefault(job, []).append(result["seconds"])
            megabytes[job] = result["megabytes"]

        def cell(ours, *peers, seconds=seconds):
            theirs = min((seconds[peer] for peer in peers), key=statistics.median)
            _, text = ratio_cell(ours, theirs * (len(ours) // len(theirs)))
            return f"{duration(statistics.median(theirs))}, {text}"

        for each in PRECISIONS:
            ours = seconds[OURS, each]
            least = min(megabytes["batched", each], megabytes["sequential", each])
            peaks = megabytes[OURS, each], least, megabytes["whisper.cpp", each]
            print_row(
                f"{size}, {each}",
                duration(statistics.median(ours)),
                *(cell(ours, ("batched", x), ("sequential", x)) for x in (each, "int8")),
                cell(ours, ("whisper.cpp", each)),
                "{:.0f}, {:.0f}, {:.0f} MB".format(*peaks),
            )


def tabulate_errors(scratch, options):
    path, engines = scratch / "ten.wav", [OURS, "sequential", "batched"]
    spoken = " ".join(spoken_text.record(path, 600))
    print_header("Word errors in ten minutes", OURS, "faster-whisper", "In batches")
    for each in PRECISIONS:
        texts = (run(x, get_model(x, "base", each, options), each, path)["text"] for x in engines)
        print_row(
            f"base, {each}", *(f"{spoken_text.word_error_rate(spoken, x):.1%}" for x in texts)
        )


def tabulate_voices(scratch, options):
    text = " ".join(spoken_text.list_sentences()[:6])
    print_header("Voice: a second of sound takes", OURS, "Piper on ONNX Runtime", "First sentence")
    for name, file in VOICES.items():
        rounds = [
            [run(engine, fetch(file), "float32", text) for engine in ("GTensor speaks", "Piper")]
            for _ in range(options.rounds or ROUNDS)
        ]
        sides = list(zip(*rounds, strict=True))
        ours, theirs = ([x["seconds"] / x["sound"] for x in side] for side in sides)
        firsts = (duration(statistics.median(x["first"] for x in side)) for side in sides)
        medians = [duration(statistics.median(times)) for times in (ours, theirs)]
        print_row(
            name, medians[0], f"{medians[1]}, {ratio_cell(ours, theirs)[1]}", " / ".join(firsts)
        )


def measure_captions(path, ends):
    """How long after the end of each sentence that a pause follows its final text comes."""
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    os.environ["GST_PLUGIN_PATH"] = str(BUILD / "gtensor/modules/gstreamer")
    Gst.init([])
    pipeline = Gst.parse_launch(
        f"filesrc location={path} ! wavparse ! audioconvert ! audioresample ! clocksync"
        f" ! gtensorcaptions model={fetch('openai/whisper-tiny')} ! fakesink async=false"
    )
    pipeline.set_state(Gst.State.PLAYING)
    finals, types = [], Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    while True:
        message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, types)
        if message.type != Gst.MessageType.ELEMENT:
            break
        get = message.get_structure().get_value
        if get("final"):
            times = [pipeline.get_current_running_time(), get("timestamp") + get("duration")]
            finals.append([each / Gst.SECOND for each in times])
    pipeline.set_state(Gst.State.NULL)
    return [min(now for now, reached in finals if reached > end - 1) - end for end in ends]


def measure_cancels(call):
    waits = []
    for delay in range(20):
        cancellable, asked = Gio.Cancellable(), []
        cancellable.connect(lambda *_, asked=asked: asked.append(time.perf_counter()))
        threading.Timer(0.01 + 0.01 * delay**2, cancellable.cancel).start()
        try:
            call(cancellable)
        except GLib.Error:
            waits.append(time.perf_counter() - asked[0])
    return duration(max(waits))


def tabulate_responsiveness(scratch, options):
    path, hour = scratch / "minute.wav", scratch / "hour.wav"
    spoken_text.record(path, 60)
    with wave.open(str(path)) as short, wave.open(str(hour), "wb") as long:
        long.setparams(short.getparams())
        long.writeframes(short.readframes(short.getnframes()) * 60)
    print_header("Measure", OURS)
    peaks = (
        run(OURS, fetch("openai/whisper-tiny"), "float32", x)["megabytes"] for x in (path, hour)
    )
    print_row("Memory of tiny for a minute, and for an hour", "{:.0f} and {:.0f} MB".format(*peaks))

    GTensor.set_num_threads(N_THREADS)
    sentences = spoken_text.record(path, 180)
    started = time.process_time(), time.perf_counter()
    delays = measure_captions(path, [end for end, pause in sentences.values() if pause >= 0.8])
    load = (time.process_time() - started[0]) / (time.perf_counter() - started[1]) / N_THREADS
    cells = map(duration, (statistics.median(delays), max(delays)))
    print_row(
        "Live captions with tiny: from a pause to final text", "{}, at most {}".format(*cells)
    )
    print_row("Their share of the two cores", f"{load:.0%}")

    small, voice = fetch("openai/whisper-small"), spoken_text.load_voice()
    load_small, text = GTensor.Transcriber.new_from_gfile, " ".join(sentences)
    transcriber = load_small(small)
    for name, call in {
        "loading small": lambda cancellable: load_small(small, "int8", cancellable),
        "transcribing with it": lambda cancellable: transcriber.transcribe(path, cancellable),
        "speaking": lambda cancellable: voice.speak(text, cancellable),
    }.items():
        print_row(f"The slowest cancel of {name}", measure_cancels(call))


def tabulate(options):
    FOLDER.mkdir(parents=True, exist_ok=True)
    tables = {
        tabulate_speed: SIZES,
        tabulate_errors: ["errors"],
        tabulate_voices: ["voices"],
        tabulate_responsiveness: ["responsiveness"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        for print_table, names in tables.items():
            if selected(names, options):
                print_table(Path(scratch), options)
                print()
