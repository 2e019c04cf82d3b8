"""Language models against llama.cpp, on the same GGUF files, in tokens a second.

A prompt has 256 tokens and a reply 64, and each follows the context. llama.cpp is compiled for the
machine, and each cell takes the faster of its runs with flash attention and without. Its times
leave out the tokenizer and the sampling, which ours include. The 1B network has seeded weights. The
bandwidth is what our reply reads of weights and cache, over what a sum of 1 GB reads on as many
threads. The memory is how far loading and all those runs raise the process's peak.
"""

import itertools
import statistics
import sys
import timeit
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
from harness import HERE, OURS, Worker, print_header, print_row, ratio_cell, selected
from language_engines import PROMPT_TOKENS, REPLY_TOKENS, GTensorEngine, LlamaEngine, read_memory
from language_models import get_file, get_llama_python

KINDS = ["Q8_0", "Q4_0", "Q4_K_M"]
MODELS, DEPTHS = ["SmolLM2", "1B"], [0, 2048]
ROUNDS = 5


def open_engine(engine, workload, threads, **options):
    depth, path = workload.split(" ", 1)
    return engine(path, int(depth), threads, **options)


LIBRARIES = {
    OURS: partial(open_engine, GTensorEngine),
    "flash": partial(open_engine, LlamaEngine, flash=True),
    "plain": partial(open_engine, LlamaEngine, flash=False),
}


# The probes.


def time_both(engine):
    return engine.time_prompt(), engine.time_reply()


def count_bytes(engine):
    return engine.count_bytes()


def measure_memory(engine):
    return read_memory("VmHWM") - engine.memory_before


def measure_perplexity(engine):
    scores = engine.score()
    return len(scores), float(np.exp(-scores.astype(float).mean()))


def measure_bandwidth(threads):
    from bridge import GTensor, Tensor

    GTensor.set_num_threads(threads)
    values = Tensor.ones([250_000_000])
    return 1e9 / min(timeit.repeat(values.sum, number=1, repeat=15))


def start(stack, library, path, depth, threads):
    python = sys.executable if library == OURS else get_llama_python()
    command = [python, HERE / "worker.py", "chat", library, str(threads)]
    worker = stack.enter_context(closing(Worker(command, library, threads)))
    worker.ask("load", f"{depth} {path}")
    return worker


def rate_cells(n_tokens, ours, *peers):
    theirs = min(peers, key=statistics.median)
    ratio, text = ratio_cell(ours, theirs)
    rates = (n_tokens / statistics.median(times) for times in (ours, theirs))
    return ratio, [" / ".join(f"{rate:.{int(rate < 100)}f}" for rate in rates), text]


def compare_speed(path, depth, threads, options):
    """The two ratios, the cells of the table, and the bytes that we read in a second."""
    with ExitStack() as stack:
        workers = [start(stack, library, path, depth, threads) for library in LIBRARIES]
        rounds = [
            [each.probe("time_both") for each in workers] for _ in range(options.rounds or ROUNDS)
        ]
        ours, *theirs = (each.probe("measure_memory") / 1e6 for each in workers)
        n_bytes = workers[0].probe("count_bytes")
    prompts, replies = np.transpose(rounds)
    ratios, cells = zip(
        rate_cells(PROMPT_TOKENS, *prompts), rate_cells(REPLY_TOKENS, *replies), strict=True
    )
    rate = n_bytes * REPLY_TOKENS / statistics.median(replies[0])
    return ratios, [*cells[0], *cells[1], f"{ours:.0f} / {min(theirs):.0f} MB"], rate


def tabulate_speed(options):
    titles = ["Prompt, ours / theirs", "Ratio", "Reply, ours / theirs", "Ratio", "Memory"]
    print_header("File", "Context", "Threads", *titles, "Bandwidth")
    all_ratios = []
    for model, kind, depth, threads in itertools.product(MODELS, KINDS, DEPTHS, options.threads):
        if selected([f"{model} {kind} {depth}"], options):
            ratios, cells, rate = compare_speed(get_file(model, kind), depth, threads, options)
            peak = measure_bandwidth(threads)
            share = f"{rate / peak:.0%} of {peak / 1e9:.0f} GB/s"
            print_row(f"{model}, {kind}", depth, threads, *cells, share)
            all_ratios.append(ratios)
    if all_ratios:
        prompts, replies = map(statistics.geometric_mean, zip(*all_ratios, strict=True))
        print(f"\nGeometric means: {prompts:.2f}× for prompts and {replies:.2f}× for replies.\n")


def tabulate_perplexity(options):
    print_header(
        "Perplexity of SmolLM2 on the start of the GPL", "GTensor", "llama.cpp", "Difference"
    )
    for kind in KINDS:
        with ExitStack() as stack:
            path, threads = get_file("SmolLM2", kind), max(options.threads)
            workers = [start(stack, library, path, 2048, threads) for library in (OURS, "flash")]
            (count, ours), (their_count, theirs) = (
                each.probe("measure_perplexity") for each in workers
            )
        assert count == their_count
        print_row(
            f"{kind}, {count} tokens", f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs - 1:+.2%}"
        )


def tabulate(options):
    tabulate_speed(options)
    if selected(["perplexity"], options):
        tabulate_perplexity(options)
