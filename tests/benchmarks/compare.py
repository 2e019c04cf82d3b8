"""Times each library in a process of its own, in alternating rounds, and prints Markdown tables.

A suite is a module of suites/ with WORKLOADS, its names, and LIBRARIES, GTensor first. A library is
a function of a workload and a thread count that returns the call to time, or the path of a program
that obeys the same commands as worker.py. A suite that has no peers defines report() instead, and
one with tables of its own tabulate(options). THREADS fixes the counts where they do not matter.
SYSTEM_LIBRARIES names the peers that run in the distribution's Python.
"""

import argparse
import importlib
import io
import re
import statistics
import sys
from contextlib import redirect_stdout

from harness import (
    HERE,
    PAGE,
    duration,
    measure,
    print_header,
    print_row,
    ratio_cell,
    selected,
    start_workers,
)

SUITES = sorted(path.stem for path in (HERE / "suites").glob("*.py"))


def compare(suite, options):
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
                ratios[workload, threads] = min(ratio for ratio, _ in results)
    if hasattr(suite, "summarize"):
        suite.summarize(ratios)


def run_suite(name, options):
    suite = importlib.import_module(f"suites.{name}")
    print(f"{suite.__doc__}\n")
    if hasattr(suite, "tabulate"):
        suite.tabulate(options)
    elif hasattr(suite, "report"):
        suite.report()
    else:
        compare(suite, options)


class Transcript(io.StringIO):
    """Keeps what is printed, and shows it too."""

    def write(self, text):
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def marked_part(name):
    return re.compile(f"(?<=<!-- begin {name} -->\n).*?(?=<!-- end {name} -->)", re.DOTALL)


def rewrite_page(name, options):
    with redirect_stdout(Transcript()) as transcript:
        run_suite(name, options)
    tables = f"\n{transcript.getvalue().strip()}\n\n"
    PAGE.write_text(marked_part(name).sub(lambda _: tables, PAGE.read_text("utf-8")), "utf-8")


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--only", default="", help="only the workloads that match this pattern")
    parser.add_argument(
        "--write",
        action="store_true",
        help=f"put the tables between the suites' markers in doc/{PAGE.name}",
    )
    parser.add_argument("--peer-python", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    names = options.suites or SUITES
    if options.write:
        names = [name for name in names if marked_part(name).search(PAGE.read_text("utf-8"))]
        if options.only or not names or len(names) < len(options.suites):
            parser.error("--write takes whole suites, each with markers in the page")

    for name in names:
        (rewrite_page if options.write else run_suite)(name, options)
        print()
    print("Ratios are the peer's median time over ours, with the range over the rounds.")


if __name__ == "__main__":
    main()
