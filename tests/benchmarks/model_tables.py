"""The tables and the chart of suites/models.py."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chart
import numpy as np
import zoo
from harness import (
    HERE,
    OURS,
    PAGE,
    ROUNDS,
    duration,
    environment_for,
    load_and_check,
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
PEER = "ONNX Runtime"
SMALL = "ResNet-18"
LARGE = "ViT-base"
TENFOLD = {
    "Growth of ResNet-18, batch 1 to 10": ("ResNet-18", "ResNet-18, batch 10"),
    "Growth of MiniLM, batch 1 to 10": ("MiniLM, 128 tokens", "MiniLM, 128 tokens, batch 10"),
    "Growth of U-Net, 160×160 to 400×640": ("U-Net, 160×160", "U-Net, 400×640"),
}
GROWTH_ROUNDS = 3

# Each takes a model, an input file and a thread count, and prints the likeliest class last.
OUR_SCRIPT = """
import sys, gtensor
from gi.repository import GTensor
gtensor.set_num_threads(int(sys.argv[3]))
outputs = GTensor.Model.new_from_file(sys.argv[1]).run({"pixel_values": gtensor.load(sys.argv[2])})
print(int(gtensor.argmax(outputs["logits"])), flush=True)
"""
PEER_SCRIPT = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[3])
session = onnxruntime.InferenceSession(sys.argv[1], options)
print(session.run(None, {"pixel_values": numpy.load(sys.argv[2])})[0].argmax(), flush=True)
"""


def output_of(*command, threads=1):
    return subprocess.check_output(command, text=True, env=environment_for(threads))


def make_models(names, options):
    """Only the peers' Python can export them."""
    wanted = {suite.WORKLOADS[name].model for name in names}
    output_of(options.peer_python, zoo.__file__, *wanted)


def files_of(name, options):
    make_models([name], options)
    model = suite.WORKLOADS[name].model
    return zoo.model_path(model), *zoo.input_paths(model)


def megabytes(n_bytes):
    return f"{n_bytes / 1e6:.0f} MB"


def medians(*series):
    return [duration(statistics.median(times)) for times in series]


def print_speeds(names, options):
    make_models(names, options)
    counts = output_of(options.peer_python, HERE / "flops.py", *names, threads=max(options.threads))
    peaks = dict.fromkeys(options.threads, 0.0)
    print_header(
        "Model",
        "GFLOP",
        "Threads",
        OURS,
        PEER,
        "Ratio",
        "Target",
        "Share of peak",
        "Peak memory",
        "Its peak memory",
    )
    results = []
    for name, flops in zip(names, map(int, counts.split()), strict=True):
        for threads in options.threads:
            # New processes, so that their peak memory is this model's.
            with start_workers(suite, threads, options) as workers:
                times = measure(suite, workers, name, options)
                memory = [megabytes(worker.probe("peak_bytes")) for worker in workers]
            results.append((name, flops, threads, times, memory))
            # The best of many, since a shared host is often below its peak.
            peak = float(output_of(BUILD / "tests/benchmarks/peak", threads=threads))
            peaks[threads] = max(peaks[threads], peak)

    ratios = {name: [] for name in names}
    for name, flops, threads, times, memory in results:
        ratio, text = ratio_cell(*times)
        ratios[name].append(ratio)
        share = flops / statistics.median(times[0]) / peaks[threads]
        cells = *medians(*times), text, f"{suite.WORKLOADS[name].target}×", f"{share:.0%}"
        print_row(name, f"{flops / 1e9:.3g}", threads, *cells, *memory)

    means = [statistics.geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    series = [f"{threads} thread{'s' * (threads > 1)}" for threads in options.threads]
    print()
    print_header("Threads", "Geometric mean of the ratios", "The machine's peak")
    for threads, mean in zip(options.threads, means, strict=True):
        print_row(threads, f"{mean:.2f}×", f"{peaks[threads] / 1e9:.0f} GFLOP/s")
    if options.write:
        title = f"{OURS}'s speed over {PEER}'s: longer is faster"
        CHART.write_text(chart.draw(title, series, ratios | {"Geometric mean": means}), "utf-8")
        print(f"\n![{title}]({CHART.name})")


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


def print_start_up(names, options):
    files = files_of(SMALL, options)
    print_header(
        f"Process start to the first {SMALL} result",
        "Threads",
        OURS,
        f"{PEER} from Python",
        "Ratio",
    )
    for threads in options.threads:
        commands = {
            "Start-up from C": [BUILD / "gtensor/cli/gtensor", "run", *files, "--threads"],
            "Start-up from Python": [sys.executable, "-c", OUR_SCRIPT, *files],
        }
        chosen = [
            *(commands[name] for name in names),
            [options.peer_python, "-c", PEER_SCRIPT, *files],
        ]
        with tempfile.TemporaryDirectory() as bytecode:
            # An installed package has its bytecode, which a first round, not counted, writes here.
            environment = environment_for(threads) | {
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": bytecode,
            }
            rounds = [
                [first_result([*command, str(threads)], environment) for command in chosen]
                for _ in range(1 + (options.rounds or ROUNDS))
            ]
        if len({answer for results in rounds for _, answer in results}) > 1:
            sys.exit(f"Start-up: {PEER} and {OURS} disagree")
        *ours, theirs = np.array([[seconds for seconds, _ in results] for results in rounds[1:]]).T
        for name, times in zip(names, ours, strict=True):
            print_row(name, threads, *medians(times, theirs), ratio_cell(times, theirs)[1])


def print_busy_core(_names, options):
    make_models([SMALL], options)
    print_header(f"{SMALL} while another process spins", "Threads", OURS, PEER, "Ratio")
    for threads in options.threads:
        with start_workers(suite, threads, options) as workers:
            times = time_beside_busy_core(suite, workers, SMALL, options)
        ours, theirs = (np.percentile(each, 95) for each in times)
        print_row(
            "Busy core, 95th percentile",
            threads,
            duration(ours),
            duration(theirs),
            f"{theirs / ours:.2f}×",
        )


def print_idle(_names, options):
    make_models([SMALL], options)
    print_header(f"In the {suite.IDLE_SECONDS} s after a {SMALL} run", "Threads", OURS, PEER)
    for threads in options.threads:
        with start_workers(suite, threads, options) as workers:
            load_and_check(suite, workers, SMALL)
            print_row(
                "Idle CPU time",
                threads,
                *(duration(worker.probe("idle_cpu_seconds")) for worker in workers),
            )


def print_growth(names, options):
    threads = max(options.threads)
    print_header("Ten times the work", "Threads", "Time", "Peak memory")
    for name in names:
        make_models(TENFOLD[name], options)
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
        print_row(name, threads, *cells)


def print_responsiveness(_names, options):
    threads = max(options.threads)
    lines = output_of(
        BUILD / "tests/benchmarks/responsiveness", *files_of(LARGE, options), threads=threads
    )
    print_header(
        f"Responsiveness with {LARGE}",
        "Threads",
        "Takes",
        "Worst delay of a 60 Hz timer",
        "Slowest cancel",
    )
    for name, line in zip(("Async load", "Async first run"), lines.splitlines(), strict=True):
        print_row(name, threads, *(duration(float(word)) for word in line.split()))


# Each table, and the names by which --only picks its rows.
TABLES = {
    print_speeds: [name for name, workload in suite.WORKLOADS.items() if workload.target],
    print_start_up: ["Start-up from C", "Start-up from Python"],
    print_busy_core: ["Busy core"],
    print_idle: ["Idle CPU time"],
    print_growth: list(TENFOLD),
    print_responsiveness: ["Responsiveness"],
}


def print_all(options):
    for print_table, rows in TABLES.items():
        if names := selected(rows, options):
            print_table(names, options)
            print()
