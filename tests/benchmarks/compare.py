"""Times each library in a process of its own, in alternating rounds, and prints Markdown tables.

A suite is a module of suites/ with WORKLOADS, its names, and LIBRARIES, GTensor first. A library is
a function of a workload and a thread count that returns the call to time, or the path of a program
that obeys the same commands as worker.py. A suite that has no peers defines report() instead, and
one with tables of its own tabulate(options), which may return its ratios by workload and threads.
THREADS fixes the counts where they do not matter. SYSTEM_LIBRARIES names the peers that run in the
distribution's Python, and UNRATED those that a summary leaves out.
"""

import argparse
import importlib

import page
from harness import HERE, PAGE, run_suite

SUITES = sorted(path.stem for path in (HERE / "suites").glob("*.py"))


def main():
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--only", default="", help="only the workloads that match this pattern")
    parser.add_argument(
        "--write",
        action="store_true",
        help=f"renew doc/{PAGE.name}, or the parts named in place of suites: "
        + ", ".join(page.PARTS),
    )
    parser.add_argument("--peer-python", help=argparse.SUPPRESS)
    options = parser.parse_args()
    known = list(page.PARTS) if options.write else SUITES
    if unknown := set(options.suites) - set(known):
        parser.error(f"no such {'part' if options.write else 'suite'}: {', '.join(unknown)}")
    if options.write and options.only:
        parser.error("--write chooses its own workloads")

    for name in options.suites or known:
        if options.write:
            page.renew(name, options)
        else:
            print(importlib.import_module(f"suites.{name}").__doc__, end="\n\n")
            run_suite(name, options)
        print()
    print("Ratios are the peer's median time over ours, with the range over the rounds.")


if __name__ == "__main__":
    main()
