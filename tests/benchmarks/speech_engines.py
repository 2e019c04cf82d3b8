"""One timed job in a process of its own: speech_engines.py ENGINE THREADS MODEL PRECISION INPUT

It prints JSON. A transcription's time includes loading the model, but not importing the library.
"""

import json
import sys
import time
from pathlib import Path


def import_gtensor(threads):
    from gi.repository import GTensor

    GTensor.set_num_threads(threads)
    return GTensor


def transcribe_with_gtensor(threads, model, precision, path):
    GTensor = import_gtensor(threads)
    yield
    transcriber = GTensor.Transcriber.new_from_file(model, precision.replace("float32", "exact"))
    transcriber.language = "en"
    yield {"text": transcriber.transcribe(path).text}


def transcribe_with_faster_whisper(threads, model, precision, path, is_batched=False):
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    yield
    engine = WhisperModel(model, device="cpu", compute_type=precision, cpu_threads=threads)
    options = {"beam_size": 1, "language": "en", "condition_on_previous_text": False}
    engine = BatchedInferencePipeline(engine) if is_batched else engine
    segments, _ = engine.transcribe(path, vad_filter=True, without_timestamps=False, **options)
    yield {"text": "".join(segment.text for segment in segments)}


def transcribe_with_whisper_cpp(threads, model, precision, path):
    from faster_whisper import decode_audio
    from pywhispercpp.model import Model

    assert "AVX2 = 1" in Model.system_info() or "NEON = 1" in Model.system_info()
    yield
    engine = Model(model, redirect_whispercpp_logs_to=None, n_threads=threads, language="en")
    segments = engine.transcribe(decode_audio(path), no_context=True, print_progress=False)
    yield {"text": " ".join(segment.text for segment in segments)}


def speak_with_gtensor(threads, model, precision, text):
    voice, times = import_gtensor(threads).Synthesizer.new_from_file(model), []
    voice.variation = 0
    voice.speak("Ready.")
    voice.connect("sentence-added", lambda *_: times.append(time.perf_counter() - start))
    yield
    start = time.perf_counter()
    # Without the pauses that it adds.
    seconds = len(voice.speak(text)) / voice.sample_rate - 0.2 * len(times)
    yield {"sound": seconds, "first": times[0]}


def speak_with_piper(threads, model, precision, text):
    import onnxruntime
    from piper import PiperConfig, PiperVoice, SynthesisConfig

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_text()))
    voice = PiperVoice(onnxruntime.InferenceSession(model, options), config)
    plain = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
    list(voice.synthesize("Ready.", plain))
    yield
    start = time.perf_counter()
    chunks = [
        (len(x.audio_float_array), time.perf_counter()) for x in voice.synthesize(text, plain)
    ]
    yield {"sound": sum(n for n, _ in chunks) / config.sample_rate, "first": chunks[0][1] - start}


ENGINES = {
    "GTensor": transcribe_with_gtensor,
    "batched": lambda *arguments: transcribe_with_faster_whisper(*arguments, is_batched=True),
    "sequential": transcribe_with_faster_whisper,
    "whisper.cpp": transcribe_with_whisper_cpp,
    "GTensor speaks": speak_with_gtensor,
    "Piper": speak_with_piper,
}

if __name__ == "__main__":
    engine, threads, *arguments = sys.argv[1:]
    job = ENGINES[engine](int(threads), *arguments)
    next(job)
    start = time.perf_counter()
    result = next(job) | {"seconds": time.perf_counter() - start}
    kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(json.dumps(result | {"megabytes": int(kilobytes) * 1024 / 1e6}))
