"""The tables and the chart of suites/models.py."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import chart
import numpy as np
import packages
import zoo
from harness import (
    OURS,
    PAGE,
    ROUNDS,
    duration,
    environment_for,
    has_flags,
    measure,
    print_header,
    print_row,
    ratio_cell,
    selected,
    start_workers,
    time_beside_busy_core,
)
from suites import models as suite

BUILD = Path(os.environ["GTENSOR_BUILD"])
CHART = PAGE.with_suffix(".svg")
_, *PEERS = suite.LIBRARIES
ONLY_AVX2 = {"LD_PRELOAD": str(BUILD / "tests/benchmarks/libhide-avx512.so")}
SMALL = "ResNet-18"
LARGE = "ViT-base"
TENFOLD = {
    "ResNet-18, batch 1 to 10": ("ResNet-18", "ResNet-18, batch 10"),
    "MiniLM, batch 1 to 10": ("MiniLM, 128 tokens", "MiniLM, 128 tokens, batch 10"),
    "U-Net, 160×160 to 400×640": ("U-Net, 160×160", "U-Net, 400×640"),
}
GROWTH_ROUNDS = 3

# Each takes a model, an input file and a thread count, and prints the likeliest class last.
SCRIPTS = {
    OURS: """
import sys, gtensor
from gi.repository import GTensor
gtensor.set_num_threads(int(sys.argv[3]))
outputs = GTensor.Model.new_from_file(sys.argv[1]).run({"pixel_values": gtensor.load(sys.argv[2])})
print(int(gtensor.argmax(outputs["logits"])), flush=True)
""",
    "ONNX Runtime": """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[3])
session = onnxruntime.InferenceSession(sys.argv[1], options)
print(session.run(None, {"pixel_values": numpy.load(sys.argv[2])})[0].argmax(), flush=True)
""",
    "OpenVINO": """
import sys, numpy, openvino
settings = {"INFERENCE_NUM_THREADS": int(sys.argv[3]), "INFERENCE_PRECISION_HINT": "f32"}
model = openvino.compile_model(sys.argv[1], "CPU", settings)
print(model(numpy.load(sys.argv[2]))[0].argmax(), flush=True)
""",
}


class Speed(NamedTuple):
    seconds: float
    peer: str
    ratio: float
    text: str
    memory: list[float]


def files_of(name, options):
    suite.make_models([name], options)
    model = suite.WORKLOADS[name].model
    return zoo.model_path(model), *zoo.input_paths(model)


def megabytes(n_bytes):
    return f"{n_bytes / 1e6:.0f} MB"


def compare_speed(name, threads, options, variables=None):
    """Our time, the faster peer, the ratio and its text, and our and that peer's peak memory."""
    # New processes, so that their peak memory is this model's.
    with start_workers(suite, threads, options, variables=variables) as workers:
        ours, *others = measure(suite, workers, name, options)
        best = np.median(others, 1).argmin()
        memory = [workers[index].probe("peak_bytes") / 1e6 for index in (0, 1 + best)]
    return Speed(statistics.median(ours), PEERS[best], *ratio_cell(ours, others[best]), memory)


def print_speeds(names, options):
    suite.make_models(names, options)
    series = [f"{threads} thread{'s' * (threads > 1)}" for threads in options.threads]
    capped = options.threads if has_flags("avx512f", "cpuid_fault") else []
    print_header(
        "Model",
        "Our time",
        "Faster peer",
        *series,
        *["AVX2 alone"] * bool(capped),
        "Peak MB, ours / its",
    )
    ratios, means = {}, {}
    for label, group in {"tuned on": suite.TUNED, "kept aside": suite.ASIDE}.items():
        members = [name for name in names if name in group]
        for name in members:
            speeds = [compare_speed(name, threads, options) for threads in options.threads]
            narrow = [compare_speed(name, threads, options, ONLY_AVX2).ratio for threads in capped]
            ratios[name] = [*(speed.ratio for speed in speeds), *narrow]
            print_row(
                name,
                " / ".join(duration(speed.seconds) for speed in speeds),
                " / ".join(dict.fromkeys(speed.peer for speed in speeds)),
                *(speed.text for speed in speeds),
                *[" / ".join(f"{ratio:.2f}×" for ratio in narrow)] * bool(capped),
                "{:.0f} / {:.0f}".format(*speeds[-1].memory),
            )
        if members:
            print_means(f"The {len(members)} {label}", members, ratios, means, len(series))
    print_means("Geometric mean of all", names, ratios, means, len(series))
    if options.write:
        title = "Our speed over the faster of ONNX Runtime and OpenVINO"
        bars = {name: row[: len(series)] for name, row in (ratios | means).items()}
        CHART.write_text(chart.draw(title, series, bars), "utf-8")
        print(f"\n![{title}]({CHART.name})")


def print_means(label, names, ratios, means, n_series):
    columns = zip(*(ratios[name] for name in names), strict=True)
    means[label] = [statistics.geometric_mean(column) for column in columns]
    cells = [f"**{mean:.2f}×**" for mean in means[label]]
    narrow = [" / ".join(cells[n_series:])] * (len(cells) > n_series)
    print_row(f"**{label}**", "", "", *cells[:n_series], *narrow, "")


def first_result(command, environment):
    """The time from the start of a process to its first line, and the last word that it prints."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        text = process.stdout.readline()
        seconds = time.perf_counter() - start
        text += process.stdout.read()
    if process.returncode != 0:
        sys.exit(f"Start-up: {command[0]} failed")
    return seconds, text.split()[-1]


def time_start_up(threads, options):
    """The median seconds of our command, and then of each library from Python."""
    arguments = [*files_of(SMALL, options), str(threads)]
    commands = [
        [BUILD / "gtensor/cli/gtensor", "run", *arguments[:-1], "--threads", str(threads)],
        *(
            [sys.executable if library == OURS else options.peer_python, "-c", script, *arguments]
            for library, script in SCRIPTS.items()
        ),
    ]
    openvino = packages.install(suite.OPENVINO, options.peer_python)
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package has its bytecode, which a first round, not counted, writes here.
        environment = environment_for(threads) | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": bytecode,
            "PYTHONPATH": f"{os.environ['PYTHONPATH']}:{openvino}",
        }
        rounds = [
            [first_result(command, environment) for command in commands]
            for _ in range(1 + (options.rounds or ROUNDS))
        ]
    if len({answer for results in rounds for _, answer in results}) > 1:
        sys.exit("Start-up: the libraries disagree")
    return np.median([[seconds for seconds, _ in results] for results in rounds[1:]], 0)


def print_conduct(_names, options):
    threads = max(options.threads)
    from_c, ours, *theirs = map(duration, time_start_up(threads, options))
    print_header(f"{SMALL} on {threads} threads", *suite.LIBRARIES)
    print_row("From the start of Python to a result", f"{ours}; from C, {from_c}", *theirs)
    with start_workers(suite, threads, options) as workers:
        times = time_beside_busy_core(suite, workers, SMALL, options)
        idle = [worker.probe("idle_cpu_seconds") for worker in workers]
    slow = (duration(np.percentile(each, 95)) for each in times)
    print_row("A run beside a busy core, 95th percentile", *slow)
    print_row(f"CPU time in the {suite.IDLE_SECONDS} s after a run", *map(duration, idle))


def print_growth(names, options):
    threads = max(options.threads)
    print_header("Ten times the work", "Time", "Peak memory")
    for name in names:
        suite.make_models(TENFOLD[name], options)
        with start_workers(suite, threads, options, [OURS, OURS]) as workers:
            for worker, workload in zip(workers, TENFOLD[name], strict=True):
                worker.ask("load", workload)
            rounds = [
                [float(worker.ask("time", 0.3)) for worker in workers]
                for _ in range(options.rounds or GROWTH_ROUNDS)
            ]
            memory = [worker.probe("peak_bytes") for worker in workers]
        cells = (
            f"{show(small)} to {show(large)}, {large / small:.1f}×"
            for show, (small, large) in [(duration, np.median(rounds, 0)), (megabytes, memory)]
        )
        print_row(name, *cells)


def print_responsiveness(_names, options):
    program = BUILD / "tests/benchmarks/responsiveness"
    environment = environment_for(max(options.threads))
    lines = subprocess.check_output(
        [program, *files_of(LARGE, options)], text=True, env=environment
    )
    print_header(f"{LARGE}, asynchronously", "Takes", "Latest tick at 60 Hz", "Slowest cancel")
    for name, line in zip(("Loading", "The first run"), lines.splitlines(), strict=True):
        print_row(name, *(duration(float(word)) for word in line.split()))


# Each table, and the names by which --only picks its rows.
TABLES = {
    print_speeds: [*suite.TUNED, *suite.ASIDE],
    print_conduct: ["Start-up, a busy core and idle time"],
    print_growth: list(TENFOLD),
    print_responsiveness: ["Responsiveness"],
}


def print_all(options):
    for print_table, rows in TABLES.items():
        if names := selected(rows, options):
            print_table(names, options)
            print()
