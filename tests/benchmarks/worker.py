"""Runs one library's side of a suite, at the commands of compare.py."""

import importlib
import json
import os
import statistics
import sys
import time

import numpy as np

# Shorter calls are timed in batches, or the clock would be most of what is measured.
MIN_SAMPLE_SECONDS = 2e-4


def time_batch(call, size):
    start = time.perf_counter()
    for _ in range(size):
        call()
    return (time.perf_counter() - start) / size


def median_time(call, seconds):
    size = 1
    while time_batch(call, size) * size < MIN_SAMPLE_SECONDS:
        size *= 2
    samples = []
    while seconds > 0:
        samples.append(time_batch(call, size))
        seconds -= samples[-1] * size
    return statistics.median(samples)


def single_times(call, seconds):
    moments = [time.perf_counter()]
    while moments[-1] - moments[0] < seconds:
        call()
        moments.append(time.perf_counter())
    return np.diff(moments).tolist()


def as_array(result):
    if hasattr(result, "to_bytes") and hasattr(result, "get_sizes"):
        return importlib.import_module("bridge").to_numpy(result)
    return np.asarray(result)


def main(suite, library, threads):
    # What the libraries print must not be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    module = importlib.import_module(f"suites.{suite}")
    prepare = module.LIBRARIES[library]
    call = None
    for line in sys.stdin:
        command, argument = line.rstrip("\n").split(" ", 1)
        answer = "done"
        if command == "load":
            call = prepare(argument, int(threads))
        elif command == "save":
            result = as_array(call())
            # A complex number is saved as its two parts.
            result.astype(np.result_type(result, np.float64), order="C").tofile(argument)
        elif command == "probe":
            answer = json.dumps(getattr(module, argument)(call))
        elif command == "sample":
            answer = json.dumps(single_times(call, float(argument)))
        else:
            answer = median_time(call, float(argument))
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
