"""SmolLM2 as an application meets it, from Python.

The first token is timed from the start of `gtensor chat`, with the file in the page cache. The
example is `examples/python/llama.py`, against `TextGenerator` on the same weights. A 60 Hz timer
runs on the main loop during a reply of 500 tokens, and during cancels at several moments of a
prompt of 6,000.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

from harness import HERE, duration, environment_for, print_header, print_row
from language_models import SMOLLM2, get_file
from programs import BUILD, fetch
from responsiveness import watch

CANCEL_MILLISECONDS = [0, 7, 30, 110, 370, 900, 1700]
N_TOKENS, ROUNDS = 64, 7


def compare_example(generator, kind):
    """The example's speed, as a share of the generator's."""
    from bridge import GTensor
    from llama import Llama

    model = Llama(Path(fetch(SMOLLM2)), getattr(GTensor.Quantization, kind, None))
    generator.props.min_tokens = generator.props.max_tokens = N_TOKENS
    ids = list(generator.props.tokenizer.encode("Once"))
    calls = [
        lambda: generator.complete("Once"),
        lambda: list(itertools.islice(model.generate(ids), N_TOKENS)),
    ]
    rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(ROUNDS)]
    built_in, example = map(statistics.median, zip(*rounds, strict=True))
    return built_in / example


def measure(kind, path):
    from bridge import GTensor

    generator = GTensor.TextGenerator.new_from_file(path)
    generator.props.min_tokens = generator.props.max_tokens = 500
    generator.connect("text-added", lambda *_: None)
    calls = [watch(generator.complete_async, "Once")]
    calls += [
        watch(generator.complete_async, " the" * 6000, after) for after in CANCEL_MILLISECONDS
    ]
    slowest_cancel = max(seconds for _, seconds, _ in calls[1:])
    return compare_example(generator, kind), slowest_cancel, max(delay for _, _, delay in calls)


def time_first_token(path, threads):
    command = [BUILD / "gtensor/cli/gtensor", "chat", path, "What is the capital of France?"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment_for(threads)) as process:
        assert process.stdout.read(1)
        seconds = time.perf_counter() - start
        process.kill()
    return seconds


def tabulate(options):
    print_header(
        "Weights", "Threads", "First token", "The example", "Slowest cancel", "Latest tick"
    )
    for kind, threads in itertools.product(["bfloat16", "Q8_0", "Q4_0"], options.threads):
        path = fetch(SMOLLM2) if kind == "bfloat16" else get_file("SmolLM2", kind)
        first = statistics.median(time_first_token(path, threads) for _ in range(ROUNDS))
        command = [sys.executable, "-m", "suites.replying", kind, path]
        share, *waits = json.loads(
            subprocess.check_output(command, cwd=HERE, env=environment_for(threads))
        )
        print_row(kind, threads, duration(first), f"{share:.0%}", *map(duration, waits))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
