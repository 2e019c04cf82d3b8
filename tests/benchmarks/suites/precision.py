"""The models suite at lower precisions, and against OpenVINO in bfloat16.

A gain is over our float32. An error is the largest difference from our float32 result, as a share
of that result's range, which for a single probability is 1.
"""

import statistics
import sys
from functools import partial

import numpy as np
from harness import (
    has_flags,
    load_results,
    print_header,
    print_row,
    selected,
    start_workers,
    time_in_rounds,
)
from suites import models

ROUNDS, SECONDS = 7, models.SECONDS
WORKLOADS = models.TUNED | models.ASIDE
# The page has these, with pretrained weights, and sums up all.
SHOWN = [
    *("ResNet-50", "PP-OCRv4 recognizer, 320×48", "ViT-base", "MiniLM, 16 tokens"),
    *("MiniLM, 128 tokens", "DistilGPT2, one token", "Whisper-tiny's encoder"),
]
LIBRARIES = {
    "GTensor": models.gtensor,
    "GTensor in int8": partial(models.gtensor, precision="int8"),
    "GTensor in bfloat16": partial(models.gtensor, precision="bfloat16"),
    "OpenVINO": partial(models.openvino, precision="bf16"),
}


def measure(name, threads, libraries, options):
    """The median times, and the errors, of the libraries."""
    suite = sys.modules[__name__]
    with start_workers(suite, threads, options, libraries) as workers:
        results = load_results(workers, name)
        times = np.median(time_in_rounds(suite, workers, options), 1)
    extent = np.ptp(results[0]) if results[0].size > 1 else 1
    return times, [np.abs(each - results[0]).max() / extent for each in results]


def summarize(ratios, errors, options):
    for threads, column in zip(options.threads, zip(*ratios.values(), strict=True), strict=True):
        losses = [f"{name} ({r:.2f}×)" for name, r in zip(ratios, column, strict=True) if r < 1]
        print(
            f"- On {threads} thread{'s' * (threads > 1)}, all {len(ratios)} workloads in bfloat16"
            f" against OpenVINO: {statistics.geometric_mean(column):.2f}×."
            f" Losses: {'; '.join(losses) or 'none'}."
        )
    larger = [f"{name} ({a:.2%} against {b:.2%})" for name, (a, b) in errors.items() if a > b]
    ours, theirs = np.median(list(errors.values()), 0)
    print(
        f"- The median error is {ours:.2%}, and OpenVINO's {theirs:.2%}."
        f" Ours is the larger on: {'; '.join(larger) or 'none'}."
    )


def tabulate(options):
    has_bfloat16 = has_flags("avx512_bf16") or has_flags("bf16")
    libraries = list(LIBRARIES)[: 4 if has_bfloat16 else 2]
    names, ratios, pairs = selected(WORKLOADS, options), {}, {}
    models.make_models(names, options)
    titles = ["bfloat16 gains", "Error", "Against OpenVINO's", "Its error"] * has_bfloat16
    print_header(
        f"On {' / '.join(map(str, options.threads))} threads", "int8 gains", "Error", *titles
    )
    for name in names:
        times, errors = np.transpose(
            [measure(name, threads, libraries, options) for threads in options.threads], (1, 2, 0)
        )
        quotients = [times[0] / times[1]]
        if has_bfloat16:
            ratios[name], pairs[name] = times[3] / times[2], errors[2:].max(1)
            quotients += [times[0] / times[2], ratios[name]]
        cells = [
            cell
            for each, error in zip(quotients, errors[1:].max(1), strict=True)
            for cell in (" / ".join(f"{x:.2f}×" for x in each), f"{error:.2%}")
        ]
        is_shown = name in SHOWN or not options.write
        print_row(name, *cells, file=sys.stdout if is_shown else sys.stderr)
    if ratios:
        print()
        summarize(ratios, pairs, options)
