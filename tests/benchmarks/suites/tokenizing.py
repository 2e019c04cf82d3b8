"""Tokenizers against the tokenizers package, called from Python on one thread.

The prose is this manual, and the mixed texts have accents, CJK, emoji and odd spaces. The package
encodes with encode_batch_fast(), which skips the offsets. The second table is GTensor's time for a
byte of a text that has no space.
"""

import os
import random
import statistics
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

from harness import (
    HERE,
    duration,
    measure,
    print_header,
    print_row,
    ratio_cell,
    selected,
    start_workers,
)

sys.path.append(str(HERE.parent / "peers/text"))
import families

FOLDER = Path(os.environ["GTENSOR_BUILD"]) / "tests/benchmarks/tokenizers"
ROUNDS, SECONDS = 3, 0.1
FAMILIES = ["bert", "gpt2", "whisper", "smollm2", "xlm-r", "t5", "llama2", "llama3", "qwen"]
ACTIONS = ["load", "prose", "lines of prose", "mixed texts"]
WORKLOADS = [f"{family}: {action}" for family in FAMILIES for action in ACTIONS]
ALPHABETS = {"one letter": "a", "letters": "etaoinshrdlu", "Chinese": "的一是不了人我在有他这中"}
SIZES = {"100 kB": 10**5, "10 MB": 10**7}


def make_texts(action):
    if action == "mixed texts":
        return families.make_texts(1000, 0)
    pages = [path.read_text() for path in sorted((HERE.parents[1] / "doc").rglob("*.md"))]
    # The package's Unigram would still find this special token in its vocabulary.
    pages = [page.replace("</s>", "") for page in pages]
    return pages if action == "prose" else [line for line in "".join(pages).splitlines() if line]


def ours(path):
    from bridge import GTensor

    tokenizer = GTensor.Tokenizer.new_from_file(path)
    return lambda texts: [len(tokenizer.encode(text)) for text in texts]


def theirs(path):
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(path)
    # The manual spells special tokens, which GTensor takes as text.
    tokenizer.encode_special_tokens = True
    return lambda texts: [len(encoding.ids) for encoding in tokenizer.encode_batch_fast(texts)]


def prepare(side, workload, threads):
    family, action = workload.split(": ")
    load = partial(side, str(FOLDER / f"{family}.json"))
    return (lambda: load()(["a"])) if action == "load" else partial(load(), make_texts(action))


def time_per_byte(family, letters, size):
    from bridge import GTensor

    tokenizer = GTensor.Tokenizer.new_from_file(str(FOLDER / f"{family}.json"))
    text = "".join(random.Random(0).choices(letters, k=size // len(letters[0].encode())))
    call = partial(tokenizer.encode_batch, [text], None, 0, GTensor.TokenizerFlags.NONE, None)
    return f"{min(timeit.repeat(call, number=1, repeat=2)) / size * 1e9:.0f} ns"


def tabulate(options):
    FOLDER.mkdir(parents=True, exist_ok=True)
    subprocess.run([options.peer_python, families.__file__, FOLDER], check=True)
    suite = sys.modules[__name__]
    print_header("Work", *LIBRARIES)
    with start_workers(suite, 1, options) as workers:
        for workload in selected(WORKLOADS, options):
            times = measure(suite, workers, workload, options)
            our, their = (duration(statistics.median(side)) for side in times)
            print_row(workload, our, f"{their}, {ratio_cell(*times)[1]}")

    print()
    print_header("Text", *SIZES)
    for row in selected(
        [f"{family}: {name}" for family in FAMILIES for name in ALPHABETS], options
    ):
        family, name = row.split(": ")
        print_row(row, *(time_per_byte(family, ALPHABETS[name], size) for size in SIZES.values()))


LIBRARIES = {"GTensor": partial(prepare, ours), "tokenizers": partial(prepare, theirs)}
