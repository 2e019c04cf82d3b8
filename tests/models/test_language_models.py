"""Published language models, fetched by name, against transformers."""

import functools
import json

import pytest
import reference_tasks as reference
import samples
from bridge import GLib, GTensor
from gi.repository import Gio
from numpy.testing import assert_allclose
from programs import fetch

pytestmark = pytest.mark.quick
SMOLLM2, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
N_TOKENS = 20


@functools.cache
def load(name):
    generator = GTensor.TextGenerator.new_from_file(fetch(name))
    generator.max_tokens = N_TOKENS
    return generator, reference.LanguageModel(fetch(name))


@pytest.mark.parametrize("name", [GPT2, SMOLLM2])
def test_greedy_text_and_scores(name):
    generator, model = load(name)
    for prompt in ("The boat crossed the river before", "小船 🙂 is a café in"):
        assert generator.complete(prompt) == model.complete(prompt, max_new_tokens=N_TOKENS)
    # Its logits come in several pieces.
    text = " ".join(samples.SENTENCES * 6)
    assert_allclose(generator.score(text), model.score(text), rtol=0, atol=1e-3)


def test_a_chat():
    generator, model = load(SMOLLM2)
    questions = ["What is the capital of France?", "And of Italy?", "Which city is older?"]
    chat = GTensor.Chat(generator, system_prompt="Answer briefly.")
    expected = model.chat(questions, chat.system_prompt, max_new_tokens=N_TOKENS)
    assert [chat.send(question) for question in questions] == expected
    for earlier, later in [(chat[1], chat[3]), (chat[3], chat[5])]:
        assert later.cached_tokens >= earlier.prompt_tokens + earlier.reply_tokens - 1


@pytest.mark.parametrize("max_tokens", [20, 100])
def test_structured_replies(max_tokens):
    fields = {"city": {"type": "string"}, "people": {"type": "integer"}}
    fields |= {"sights": {"type": "array", "items": {"type": "string"}}}
    schema = {"type": "object", "properties": fields, "required": [*fields]}
    chat = GTensor.Chat(load(SMOLLM2)[0], json_schema=schema, max_tokens=max_tokens)
    chat.temperature, chat.seed = 0.8, 0
    value = json.loads(chat.send("Describe the capital of France, in JSON."))
    assert {name: type(each) for name, each in value.items()} == {
        "city": str,
        "people": int,
        "sights": list,
    }


def test_a_cancel_within_a_long_prompt_keeps_what_was_read():
    chat, other = (GTensor.Chat(load(SMOLLM2)[0], max_tokens=4) for _ in range(2))
    text, cancellable, results = " ".join(samples.SENTENCES * 8), Gio.Cancellable(), []

    def on_progress(fraction):
        if fraction > 0.25:
            cancellable.cancel()

    chat.send_async(text, cancellable, on_progress, callback=lambda _, end: results.append(end))
    while not results:
        GLib.MainContext.default().iteration(True)
    with pytest.raises(GLib.Error, match="cancelled"):
        chat.send_finish(results[0])
    assert chat.send(text) == other.send(text)
    assert len(chat) == 2
    assert chat[1].cached_tokens > other[1].cached_tokens
