"""From 1,000 sentences of 3 to 120 words to their embeddings, with MiniLM, from Python.

GTensor reads the safetensors, and then the ONNX file. The peer is the tokenizers package and ONNX
Runtime with all its optimisations, on texts sorted by length, at the batch size that suits it best.
"""

import random
import timeit
from functools import partial

import numpy as np

NAME, ONNX_NAME = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
WORKLOADS = ["1,000 sentences"]
ROUNDS, SECONDS = 3, 0.1
UNRATED = ["GTensor, from ONNX"]
BATCH_SIZES = [4, 8, 16, 32, 64]
WORDS = """the a of and to in is was it for on with as by at from that this not but or are were
window river morning letter garden station question mountain weather kitchen library journey museum
opened carried remembered followed explained arrived painted measured unexpectedly downloadable
quiet yellow difficult ancient careful narrow photographs recipes, 1984 GNOME café it's well-known
"""


def make_sentences():
    """Their lengths are log-normal, as those of prose are, around a median of 16 words."""
    draw = random.Random(0)
    lengths = [min(max(round(draw.lognormvariate(2.77, 0.7)), 3), 120) for _ in range(1000)]
    return [" ".join(draw.choices(WORDS.split(), k=length)) + "." for length in lengths]


def gtensor(name, _workload, threads):
    from bridge import GTensor

    GTensor.set_num_threads(threads)
    embedder = GTensor.TextEmbedder.new_from_file(GTensor.Hub().fetch(name))
    return partial(embedder.embed, make_sentences())


def onnx_runtime(_workload, threads):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_NAME, "onnx/model.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    sentences = make_sentences()

    def embed(batch_size):
        lists = [each.ids for each in tokenizer.encode_batch_fast(sentences)]
        order = np.argsort([len(each) for each in lists])
        rows = np.empty((len(lists), 384), np.float32)
        for batch in np.split(order, range(batch_size, len(order), batch_size)):
            ids = np.zeros((len(batch), len(lists[batch[-1]])), np.int64)
            for row, index in zip(ids, batch, strict=True):
                row[: len(lists[index])] = lists[index]
            mask = (ids != 0).astype(np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            rows[batch] = (mask[:, None].astype(np.float32) @ session.run(None, inputs)[0])[:, 0]
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    calls = [partial(embed, size) for size in BATCH_SIZES]
    return min(calls, key=lambda call: min(timeit.repeat(call, number=1, repeat=2)))


LIBRARIES = {
    "GTensor": partial(gtensor, NAME),
    "GTensor, from ONNX": partial(gtensor, ONNX_NAME),
    "ONNX Runtime": onnx_runtime,
}
