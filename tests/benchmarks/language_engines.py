"""GTensor and llama.cpp behind one interface, for the chat suite.

Each is made with a context of so many tokens in its cache, and times a prompt and a reply after it.
"""

import itertools
import time
from pathlib import Path

import numpy as np

PROMPT_TOKENS, REPLY_TOKENS = 256, 64
# Debian's copy. Its first 9,000 characters are about 2,000 tokens.
TEXT = Path("/usr/share/common-licenses/GPL-3")
SCORED_CHARACTERS = 9000


def read_memory(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(field))


class GTensorEngine:
    """Its times include the template, the tokenizer, choosing each token and decoding it."""

    def __init__(self, path, depth, threads):
        from bridge import GTensor

        GTensor.set_num_threads(threads)
        self.memory_before, self.depth = read_memory("VmRSS"), depth
        self.generator = GTensor.TextGenerator.new_from_file(path)
        self.chat = GTensor.Chat.new(self.generator)
        self.chat.props.chat_template = "{{ messages[0].content }}"
        self.chat.props.temperature = 0
        self.ask("?", 1)

    def ask(self, text, n_tokens):
        self.chat.props.min_tokens = self.chat.props.max_tokens = n_tokens
        self.chat.clear()
        self.chat.send(" the" * self.depth + text)
        return self.chat.get_item(1).props

    def time_prompt(self):
        reply = self.ask(" and" * PROMPT_TOKENS, 1)
        assert (reply.cached_tokens, reply.prompt_tokens) == (
            self.depth,
            self.depth + PROMPT_TOKENS,
        )
        return reply.prompt_seconds

    def time_reply(self):
        return self.ask("?", REPLY_TOKENS + 1).reply_seconds

    def count_bytes(self):
        """What a token of the reply reads."""
        props = self.generator.props
        return props.weight_bytes + props.cache_bytes_per_token * (self.depth + REPLY_TOKENS // 2)

    def score(self):
        return np.asarray(self.generator.score(TEXT.read_text()[:SCORED_CHARACTERS]))


class LlamaEngine:
    """As in llama-bench, its times are those of llama_decode() alone."""

    def __init__(self, path, depth, threads, *, flash):
        import llama_cpp

        self.api, self.memory_before, self.depth = llama_cpp, read_memory("VmRSS"), depth
        self.quiet = llama_cpp.llama_log_callback(lambda *_: None)
        llama_cpp.llama_log_set(self.quiet, None)
        llama_cpp.llama_backend_init()
        self.model = llama_cpp.llama_model_load_from_file(
            path.encode(), llama_cpp.llama_model_default_params()
        )
        options = llama_cpp.llama_context_default_params()
        options.n_ctx = depth + PROMPT_TOKENS
        options.n_threads = options.n_threads_batch = threads
        options.flash_attn_type = int(flash)
        self.context = llama_cpp.llama_init_from_model(self.model, options)
        self.vocabulary = llama_cpp.llama_model_get_vocab(self.model)
        if depth > 0:
            self.decode(range(depth))

    def decode(self, ids):
        array = (self.api.llama_token * len(ids))(*ids)
        assert (
            self.api.llama_decode(self.context, self.api.llama_batch_get_one(array, len(ids))) == 0
        )

    def time_batches(self, batches):
        self.api.llama_memory_seq_rm(self.api.llama_get_memory(self.context), 0, self.depth, -1)
        start = time.perf_counter()
        for ids in batches:
            self.decode(ids)
        return time.perf_counter() - start

    def time_prompt(self):
        return self.time_batches([range(PROMPT_TOKENS)])

    def time_reply(self):
        return self.time_batches([[token] for token in range(REPLY_TOKENS)])

    def score(self):
        """A token at a time, which gives the logits after each."""
        text = TEXT.read_bytes()[:SCORED_CHARACTERS]
        ids = (self.api.llama_token * len(text))()
        ids = ids[
            : self.api.llama_tokenize(self.vocabulary, text, len(text), ids, len(ids), True, False)
        ]
        self.api.llama_memory_clear(self.api.llama_get_memory(self.context), True)
        scores, shape = [], [self.api.llama_vocab_n_tokens(self.vocabulary)]
        for token, following in itertools.pairwise(ids):
            self.decode([token])
            logits = np.ctypeslib.as_array(self.api.llama_get_logits_ith(self.context, -1), shape)
            scores.append(
                logits[following] - logits.max() - np.log(np.exp(logits - logits.max()).sum())
            )
        return np.array(scores)
