"""Quantized, float16 and optimised ONNX files, against ONNX Runtime at its defaults."""

import statistics
import subprocess

import numpy as np
import zoo
from harness import (
    duration,
    print_header,
    print_row,
    ratio_cell,
    selected,
    start_workers,
    time_in_rounds,
)
from suites import models

ROUNDS, SECONDS = 5, 0.15
TOKENS = 128
STEPS = 16
# For each file, then for each kind of work that it has. tests/models checks that the results agree.
WORKLOADS = [
    f"{name}{work}"
    for name, source in zoo.PUBLISHED.items()
    for work in ([", prompt", ", reply"] if source == "smollm2" else [""])
]
INT8 = (
    "qdq",
    "qdq_uint8",
    "qoperator",
    "qoperator_uint8",
    "dynamic",
    "dynamic_uint8",
    "_all",
    "quantized",
)
FLOAT32 = "GTensor in float32"
peak_bytes = models.peak_bytes


def lengthen(inputs, n_new, n_past):
    """A decoder's inputs for so many tokens, by repeating those of the sample."""
    total = n_past + n_new
    fitted = {
        "input_ids": np.arange(1000, 1000 + n_new)[None],
        "attention_mask": np.ones((1, total), np.int64),
        "position_ids": np.arange(n_past, total)[None],
    }
    for key, array in inputs.items():
        if key.startswith("past") and "encoder" not in key:
            fitted[key] = array.take(range(n_past), 2, mode="wrap")
    return {key: fitted.get(key, array) for key, array in inputs.items()}


def prepare(name, work, run, convert):
    """A reply is some tokens after a prompt, with each step's cache passed to the next."""
    inputs = zoo.load_inputs(name)
    if name.startswith("minilm"):
        inputs = {key: ids[:1].take(range(TOKENS), 1, mode="wrap") for key, ids in inputs.items()}
    if work == "prompt":
        inputs = lengthen(inputs, TOKENS, 0)
    is_reply = work == "reply" or name.startswith("whisper-decoder")
    first = lengthen(inputs, 1, TOKENS) if is_reply else inputs
    cached = [key for key in first if key.startswith("past") and "encoder" not in key]
    others = {key: array for key, array in inputs.items() if key not in cached}
    later = [lengthen(others, 1, TOKENS + step) for step in range(1, STEPS * is_reply)]
    first, *later = ({key: convert(x) for key, x in step.items()} for step in [first, *later])

    def call():
        outputs = run(first)
        for step in later:
            outputs = run(
                step | {k: outputs[k.replace("past_key_values", "present")] for k in cached}
            )

    return call


def gtensor(workload, threads, sources=None):
    from gi.repository import GTensor

    import gtensor

    name, _, work = workload.partition(", ")
    name = sources[name] if sources else name
    gtensor.set_num_threads(threads)
    model = GTensor.Model.new_from_file(str(zoo.model_path(name)))
    return prepare(name, work, model.run, gtensor.asarray)


def onnx_runtime(workload, threads):
    import onnxruntime

    name, _, work = workload.partition(", ")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(zoo.model_path(name), options)
    names = [output.name for output in session.get_outputs()]
    return prepare(
        name, work, lambda x: dict(zip(names, session.run(None, x), strict=True)), np.asarray
    )


LIBRARIES = {
    "GTensor": gtensor,
    "ONNX Runtime": onnx_runtime,
    FLOAT32: lambda workload, threads: gtensor(workload, threads, zoo.PUBLISHED),
}


def time_workload(workload, threads, options):
    """Prints its row, and returns ONNX Runtime's time over ours."""
    from suites import published as suite

    name = workload.partition(", ")[0]
    has_float32 = name.endswith((*INT8, "fp16")) and ".q4" not in name
    # New processes, so that their peak memory is this file's.
    with start_workers(suite, threads, options, list(LIBRARIES)[: 2 + has_float32]) as workers:
        for worker in workers:
            worker.ask("load", workload)
        ours, theirs, *float32 = time_in_rounds(suite, workers, options)
        memory = [f"{worker.probe('peak_bytes') / 1e6:.0f}" for worker in workers[:2]]
    ratio, text = ratio_cell(ours, theirs)
    gain = f"{ratio_cell(ours, *float32)[0]:.2f}×" if float32 else ""
    print_row(workload, duration(statistics.median(ours)), text, gain, " / ".join(memory))
    return ratio


def tabulate(options):
    workloads = selected(WORKLOADS, options)
    names = {workload.partition(", ")[0] for workload in workloads}
    subprocess.check_output(
        [options.peer_python, zoo.__file__, *names, *map(zoo.PUBLISHED.get, names)]
    )
    threads = max(options.threads)
    print_header(
        "File",
        f"Time on {threads} threads",
        "Against ONNX Runtime",
        "Against our float32",
        "Peak MB, ours / its",
    )
    ratios = {(name, threads): time_workload(name, threads, options) for name in workloads}
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}×\n")
    return ratios
