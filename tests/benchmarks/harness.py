"""Starting the libraries' processes, timing them in alternating rounds, and printing tables."""

import importlib
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "doc" / "performance.md"
OURS = "GTensor"
# Of the largest magnitude in the result.
TOLERANCE = 1e-3
# Unless a suite has its own. The seconds are per library and round.
ROUNDS, SECONDS = 7, 0.3
SAMPLING_SECONDS = 0.6
UNITS = [("s", 1), ("ms", 1e3), ("µs", 1e6)]


def read_processor(field):
    found = re.search(rf"^(?:{field})\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else "unknown"


def has_flags(*flags):
    return set(flags) <= set(read_processor("flags|Features").split())


def describe_processor():
    known = {
        "avx2": "AVX2",
        "avx512f": "AVX-512",
        "avx512_vnni": "VNNI",
        "avx512_bf16": "bfloat16",
        "amx_bf16": "AMX",
    }
    sets = ", ".join(name for flag, name in known.items() if has_flags(flag))
    name, family = read_processor("model name"), read_processor("cpu family")
    return f"{os.cpu_count()} cores of {name} (family {family}; {sets})"


def environment_for(threads):
    # Set on some machines to work around old builds; they would slow a current NumPy.
    dropped = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return kept | {"OMP_NUM_THREADS": str(threads)}


class Worker:
    """One library's process. It is stopped between turns, so its idle threads cannot spin."""

    def __init__(self, command, library, threads, variables=None):
        self.library = library
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment_for(threads) | (variables or {}),
        )

    def ask(self, command, argument=""):
        self.process.send_signal(signal.SIGCONT)
        print(command, argument, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"{self.library} failed at: {command} {argument}")
        self.process.send_signal(signal.SIGSTOP)
        return answer

    def probe(self, name):
        """What the suite's function of that name returns for the loaded call."""
        return json.loads(self.ask("probe", name))

    def close(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def start_workers(suite, threads, options, libraries=None, variables=None):
    """A worker for each of the suite's libraries, or for those named."""
    name = suite.__name__.removeprefix("suites.")
    with ExitStack() as stack:
        workers = []
        for library in libraries or suite.LIBRARIES:
            side = suite.LIBRARIES[library]
            is_systems = library.startswith((OURS, *getattr(suite, "SYSTEM_LIBRARIES", ())))
            python = sys.executable if is_systems else options.peer_python
            script = [python, HERE / "worker.py", name, library, str(threads)]
            command = script if callable(side) else [side]
            workers.append(Worker(command, library, threads, variables))
            stack.callback(workers[-1].close)
        yield workers


def selected(names, options):
    return [name for name in names if re.search(options.only, name)]


def load_results(workers, workload):
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for worker in workers:
            worker.ask("load", workload)
            worker.ask("save", f"{folder}/result")
            results.append(np.fromfile(f"{folder}/result"))
    return results


def load_and_check(suite, workers, workload):
    tolerance = getattr(suite, "TOLERANCES", {}).get(workload, TOLERANCE)
    digest = getattr(suite, "digest", lambda _workload, result: result)
    results = [digest(workload, result) for result in load_results(workers, workload)]
    for worker, result in zip(workers[1:], results[1:], strict=True):
        if result.shape != results[0].shape or not (
            np.abs(result - results[0]).max() <= tolerance * np.abs(result).max()
        ):
            sys.exit(f"{workload}: {worker.library} and {OURS} disagree")


def time_in_rounds(suite, workers, options):
    """Returns each worker's median time of each round, for the call that it has loaded."""
    rounds = options.rounds or getattr(suite, "ROUNDS", ROUNDS)
    seconds = getattr(suite, "SECONDS", SECONDS)
    times = [[float(worker.ask("time", seconds)) for worker in workers] for _ in range(rounds)]
    return list(zip(*times, strict=True))


def measure(suite, workers, workload, options):
    load_and_check(suite, workers, workload)
    return time_in_rounds(suite, workers, options)


def time_beside_busy_core(suite, workers, workload, options):
    """Returns each worker's times of single calls, while another process spins."""
    load_and_check(suite, workers, workload)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            rounds = [
                [json.loads(worker.ask("sample", SAMPLING_SECONDS)) for worker in workers]
                for _ in range(options.rounds or ROUNDS)
            ]
        finally:
            spinner.kill()
    return [np.concatenate(side) for side in zip(*rounds, strict=True)]


def duration(seconds):
    unit, scale = next(each for each in UNITS if seconds * each[1] >= 0.9995 or each == UNITS[-1])
    return f"{seconds * scale:.3g} {unit}"


def print_row(*cells, file=None):
    print("|", " | ".join(map(str, cells)), "|", file=file, flush=True)


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def ratio_cell(ours, theirs):
    by_round = [their / our for our, their in zip(ours, theirs, strict=True)]
    ratio = statistics.median(theirs) / statistics.median(ours)
    return ratio, f"{ratio:.2f}× ({min(by_round):.2f}–{max(by_round):.2f})"


def compare(suite, options):
    """Prints the plain table of a suite, and returns the ratios to the faster peer."""
    print_header("Work", "Threads", *suite.LIBRARIES)
    ratios = {}
    for threads in getattr(suite, "THREADS", options.threads):
        with start_workers(suite, threads, options) as workers:
            for workload in selected(suite.WORKLOADS, options):
                ours, *others = measure(suite, workers, workload, options)
                results = [ratio_cell(ours, theirs) for theirs in others]
                cells = (
                    f"{duration(statistics.median(theirs))}, {text}"
                    for theirs, (_, text) in zip(others, results, strict=True)
                )
                print_row(workload, threads, duration(statistics.median(ours)), *cells)
                ratios[workload, threads] = min(
                    ratio
                    for worker, (ratio, _) in zip(workers[1:], results, strict=True)
                    if worker.library not in getattr(suite, "UNRATED", ())
                )
    if ratios:
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}×\n")
    return ratios


def run_suite(name, options):
    suite = importlib.import_module(f"suites.{name}")
    if hasattr(suite, "tabulate"):
        return suite.tabulate(options)
    return suite.report() if hasattr(suite, "report") else compare(suite, options)
