"""Times each library in a process of its own, in alternating rounds, and prints Markdown tables.

A suite is a module of suites/ with WORKLOADS, its names, and LIBRARIES, GTensor first. A library is
a function of a workload and a thread count that returns the call to time, or the path of a program
that obeys the same commands as worker.py. A suite that has no peers defines report() instead.
"""

import argparse
import importlib
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SUITES = sorted(path.stem for path in (HERE / "suites").glob("*.py"))
OURS = "GTensor"
# Of the largest magnitude in the result.
TOLERANCE = 1e-3
# Unless a suite has its own. The seconds are per library and round.
ROUNDS, SECONDS = 7, 0.3
UNITS = [("s", 1), ("ms", 1e3), ("µs", 1e6)]


class Worker:
    """One library's process. It is stopped between turns, so its idle threads cannot spin."""

    def __init__(self, command, library, threads):
        environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
        # Set on some machines to work around old builds; they would slow a current NumPy.
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            environment.pop(name, None)
        self.library = library
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )

    def ask(self, command, argument=""):
        self.process.send_signal(signal.SIGCONT)
        print(command, argument, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit(f"{self.library} failed at: {command} {argument}")
        self.process.send_signal(signal.SIGSTOP)
        return answer

    def close(self):
        self.process.kill()
        self.process.wait()


def check_agreement(suite, workers, workload):
    digest = getattr(suite, "digest", lambda _workload, result: result)
    with tempfile.TemporaryDirectory() as folder:
        results = []
        for worker in workers:
            worker.ask("load", workload)
            worker.ask("save", f"{folder}/result")
            results.append(digest(workload, np.fromfile(f"{folder}/result")))
    for worker, result in zip(workers[1:], results[1:], strict=True):
        if result.shape != results[0].shape or not (
            np.abs(result - results[0]).max() <= TOLERANCE * np.abs(result).max()
        ):
            sys.exit(f"{workload}: {worker.library} and {OURS} disagree")


def measure(suite, workers, workload, options):
    """Returns each worker's median time of each round."""
    check_agreement(suite, workers, workload)
    rounds = options.rounds or getattr(suite, "ROUNDS", ROUNDS)
    seconds = getattr(suite, "SECONDS", SECONDS)
    times = [[float(worker.ask("time", seconds)) for worker in workers] for _ in range(rounds)]
    return list(zip(*times, strict=True))


def duration(seconds):
    unit, scale = next(each for each in UNITS if seconds * each[1] >= 0.9995 or each == UNITS[-1])
    return f"{seconds * scale:.3g} {unit}"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio_cell(ours, theirs):
    by_round = [their / our for our, their in zip(ours, theirs, strict=True)]
    ratio = statistics.median(theirs) / statistics.median(ours)
    return ratio, f"{ratio:.2f}× ({min(by_round):.2f}–{max(by_round):.2f})"


def compare(name, suite, options):
    peers = list(suite.LIBRARIES)[1:]
    print_row("Work", "Threads", OURS, *peers)
    print_row(*["---"] * (3 + len(peers)))
    ratios = {}
    for threads in options.threads:
        with ExitStack() as stack:
            workers = []
            for library, side in suite.LIBRARIES.items():
                python = sys.executable if library == OURS else options.peer_python
                script = [python, HERE / "worker.py", name, library, str(threads)]
                workers.append(Worker(script if callable(side) else [side], library, threads))
                stack.callback(workers[-1].close)
            for workload in (each for each in suite.WORKLOADS if re.search(options.only, each)):
                ours, *others = measure(suite, workers, workload, options)
                results = [ratio_cell(ours, theirs) for theirs in others]
                cells = (
                    f"{duration(statistics.median(theirs))}, {text}"
                    for theirs, (_, text) in zip(others, results, strict=True)
                )
                print_row(workload, threads, duration(statistics.median(ours)), *cells)
                ratios[workload, threads] = min(ratio for ratio, _ in results)
    if hasattr(suite, "summarize"):
        suite.summarize(ratios)


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--only", default="", help="only the workloads that match this pattern")
    parser.add_argument("--peer-python", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    for name in options.suites or SUITES:
        suite = importlib.import_module(f"suites.{name}")
        print(f"\n{suite.__doc__}\n")
        if hasattr(suite, "report"):
            suite.report()
        else:
            compare(name, suite, options)
    print("\nRatios are the peer's median time over ours, with the range over the rounds.")


if __name__ == "__main__":
    main()
