"""Completing and scoring text, on a tiny Llama and on networks that follow a script."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bridge import GLib, GTensor
from gi.repository import Gio
from numpy.testing import assert_allclose
from tiny_language import EXPECTED, IDS, LLAMA, copy_llama, write_endless, write_script, write_table
from tiny_tasks import MODELS

import gtensor

Reason = GTensor.StopReason
load = GTensor.TextGenerator.new_from_file
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "kind": {"enum": ["cat", "dog"]}},
    "required": ["name", "kind"],
}


@pytest.fixture
def generator():
    return load(LLAMA)


def stream(generator, prompt="x"):
    pieces = []
    handler = generator.connect("text-added", lambda _, text, reply: pieces.append(text))
    reply = generator.complete_full(prompt)
    generator.disconnect(handler)
    assert "".join(pieces) == reply.text
    return pieces, reply.stop_reason


def wait_until(is_done):
    while not is_done():
        GLib.MainContext.default().iteration(True)


def test_greedy_text_is_transformers(generator):
    assert [generator.complete(prompt) for prompt in EXPECTED["prompts"]] == EXPECTED["completions"]
    generator.repetition_penalty = 5
    assert generator.complete(prompt=EXPECTED["prompts"][0]) == EXPECTED["penalized"]


def test_scores_are_transformers(generator):
    scores = generator.score(EXPECTED["prompts"][1])
    assert_allclose(scores, EXPECTED["log_probabilities"], atol=1e-4)
    assert generator.score("").shape == (0,)


def test_scores_of_more_logits_than_one_piece_holds(tmp_path):
    n_logits, text = 100_000, "the cat and the dog ran " * 40
    random = np.random.default_rng(0)
    states, logits = random.integers(0, 16, n_logits), random.normal(0, 2, (16, n_logits))
    generator = load(write_table(tmp_path, states, logits))
    ids = np.array(generator.tokenizer.encode(text))
    expected = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    assert_allclose(generator.score(text), expected[states[ids[:-1]], ids[1:]], atol=1e-4)


def test_the_models_defaults(tmp_path, generator):
    names = ("temperature", "top_k", "top_p", "min_p", "repetition_penalty", "max_tokens")
    assert [getattr(generator, name) for name in names] == [0, 50, 1, 0, 1, 12]
    assert (generator.context_length, generator.seed, generator.stop_strings) == (256, -1, [])
    settings = {"temperature": 0.6, "top_k": 20, "top_p": 0.9, "min_p": 0.1}
    settings |= {"repetition_penalty": 1.1}
    assert load(copy_llama(tmp_path, generation_config=settings)).temperature == 0
    sampling = load(copy_llama(tmp_path, generation_config=settings | {"do_sample": True}))
    assert {name: getattr(sampling, name) for name in settings} == settings


def test_a_seed_repeats_a_reply(generator):
    generator.temperature, generator.min_tokens = 1, 12
    assert generator.complete("x") != generator.complete("x")
    replies = []
    for generator.seed in (1, 2, 1):
        replies.append(generator.complete("x"))
    assert replies[0] == replies[2] != replies[1]


def test_the_reasons_to_stop(tmp_path):
    generator = load(write_script(tmp_path, ["▁the", "▁cat", "▁sat", "<|end|>"]))
    assert stream(generator) == ([" the", " cat", " sat"], Reason.END_OF_TEXT)
    generator.context_length = len(generator.tokenizer.encode("x")) + 2
    assert stream(generator) == ([" the", " cat"], Reason.CONTEXT_FULL)
    generator.max_tokens = 1
    assert stream(generator) == ([" the"], Reason.MAX_TOKENS)


def test_a_text_does_not_start_with_the_mark_of_a_space(tmp_path):
    assert load(write_script(tmp_path, ["▁the", "▁cat", "</s>"])).complete("") == "the cat"


def test_min_tokens_puts_off_the_end(generator):
    assert generator.complete_full(EXPECTED["prompts"][0]).reply_tokens == 6
    generator.min_tokens = 12
    assert generator.complete_full(EXPECTED["prompts"][0]).reply_tokens == 12


@pytest.mark.parametrize(
    ("stops", "pieces", "reason"),
    [
        (["he cat s"], [" t"], Reason.STOP_STRING),
        ([" the"], [], Reason.STOP_STRING),
        (["e cat ran"], [" th", "e cat sat"], Reason.END_OF_TEXT),
        (["sat down", ""], [" the", " cat", " ", "sat"], Reason.END_OF_TEXT),
        (["the cat sat", "at"], [" ", "the c"], Reason.STOP_STRING),
        (["at", "c"], [" the", " "], Reason.STOP_STRING),
    ],
)
def test_stop_strings(tmp_path, stops, pieces, reason):
    generator = load(write_script(tmp_path, ["▁the", "▁cat", "▁sat", "</s>"]))
    generator.stop_strings = stops
    assert stream(generator) == (pieces, reason)


def test_pieces_are_whole_characters(tmp_path):
    tokens = [*(f"<0x{byte:02X}>" for byte in "€".encode()), "!", "<0xC3>", "</s>"]
    generator = load(write_script(tmp_path, tokens))
    assert stream(generator, "🙃")[0] == ["€!", "\ufffd"]
    generator.max_tokens, generator.stop_strings = 3, "€"
    assert stream(generator) == ([], Reason.STOP_STRING)


def test_a_token_that_the_tokenizer_lacks_has_no_text(tmp_path):
    states, logits = np.zeros(len(IDS) + 1, int), np.zeros((2, len(IDS) + 1))
    states[-1] = logits[0, -1] = logits[1, IDS["a"]] = 1
    assert load(write_table(tmp_path, states, logits)).complete("x") == "a" * 6


def test_special_tokens_are_parsed_only_on_request(generator):
    assert (
        generator.complete_full("<|end|>").prompt_tokens == len(generator.score("<|end|>")) + 1 > 7
    )
    generator.parse_special = True
    assert generator.complete_full("<|end|>").prompt_tokens == 2


@pytest.mark.parametrize("max_tokens", [26, 60])
def test_a_schema_gives_json_whatever_the_stop_strings(generator, max_tokens):
    generator.json_schema, generator.stop_strings = SCHEMA, ['"', "}"]
    generator.temperature, generator.max_tokens = 1, max_tokens
    for generator.seed in range(10):
        value = json.loads(generator.complete("x"))
        assert isinstance(value["name"], str)
        assert value["kind"] in ("cat", "dog")


def test_the_model_may_end_a_number(tmp_path):
    generator = load(write_script(tmp_path, ["4", "2", "</s>"]))
    generator.json_schema = {"type": "integer"}
    assert stream(generator) == (["4", "2"], Reason.END_OF_TEXT)


def test_schemas_that_cannot_be_met(generator, fails):
    generator.json_schema, generator.max_tokens = SCHEMA, 3
    with fails("ARGUMENT", "fits in 3 tokens"):
        generator.complete("x")
    generator.json_schema = "{"
    with pytest.raises(GLib.Error, match="json-schema: "):
        generator.complete("x")
    generator.json_schema = None
    assert generator.complete_full("x").reply_tokens == 3


def test_texts_past_the_context(generator, fails):
    generator.context_length = 1000
    fitting = "cat" + " cat" * 254
    assert generator.score(fitting).shape == (255,)
    for call, text in [(generator.complete, fitting), (generator.score, fitting * 10_000)]:
        with fails("ARGUMENT", "too long for the context of 256 tokens"):
            call(text)


@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_that_are_nan(tmp_path, fails, temperature):
    logits = np.zeros((1, len(IDS)))
    logits[0, 300] = np.nan
    generator = load(write_table(tmp_path, np.zeros(len(IDS), int), logits))
    generator.temperature = temperature
    for call in (generator.complete, generator.score):
        with fails(
            "INVALID_FILE", "model.safetensors: the network gave logits that are not finite"
        ):
            call("x")


def test_calls_that_overlap_keep_their_text_options_and_reasons(generator):
    results, streamed, threads = {}, {}, set()

    def on_text(_, text, reply):
        threads.add(threading.current_thread())
        streamed[reply] = streamed.get(reply, "") + text

    generator.connect("text-added", on_text)
    for generator.max_tokens in (2, 12):
        generator.complete_full_async(
            EXPECTED["prompts"][0],
            callback=lambda _, result, n=generator.max_tokens: results.update({n: result}),
        )
    wait_until(lambda: len(results) == 2)
    short, whole = (generator.complete_full_finish(results[n]) for n in (2, 12))
    assert (short.stop_reason, whole.stop_reason) == (Reason.MAX_TOKENS, Reason.END_OF_TEXT)
    assert streamed == {short: " dog dog", whole: EXPECTED["completions"][0]}
    assert threads == {threading.main_thread()}


def test_progress(generator):
    for start in (generator.complete_async, generator.score_async):
        fractions, ended = [], []
        start("the cat", progress=fractions.append, callback=lambda *_, to=ended: to.append(1))
        wait_until(ended.__len__)
        assert fractions == sorted(fractions)
        assert fractions[-1] == 1


def test_a_cancel(tmp_path):
    generator, cancellable, replies = load(write_endless(tmp_path)), Gio.Cancellable(), []
    generator.connect(
        "text-added", lambda _, text, reply: replies.append(reply) or cancellable.cancel()
    )
    with pytest.raises(GLib.Error) as caught:
        generator.complete("x", cancellable)
    assert caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)
    assert [(each.text, each.stop_reason) for each in replies] == [(" cat", Reason.CANCELLED)]


def test_threads_share_a_generator(generator):
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(generator.complete, EXPECTED["prompts"] * 8))
    assert texts == EXPECTED["completions"] * 8


def test_shards_and_files_within_the_folder(tmp_path):
    weights = gtensor.load(LLAMA / "model.safetensors")
    (copy_llama(tmp_path) / "model.safetensors").unlink()
    gtensor.save(tmp_path / "model.safetensors.index.json", weights)
    for path in (tmp_path, LLAMA / "config.json", LLAMA / "model.safetensors"):
        assert load(path).complete(EXPECTED["prompts"][1]) == EXPECTED["completions"][1]


def test_the_end_token_of_config_json(tmp_path):
    (write_script(tmp_path, ["a", "</s>"]) / "generation_config.json").unlink()
    assert load(tmp_path).complete("x") == "a"


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda folder: (folder / "config.json").unlink(), "config.json is missing"),
        (lambda folder: (folder / "model.safetensors").unlink(), "there is no GGUF or ONNX file"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer.json"),
        (lambda folder: shutil.copy(MODELS / "bert/config.json", folder), "“bert”"),
        (
            lambda folder: copy_llama(folder, generation_config={"top_p": 2}),
            "generation_config.json: “top_p” is 2",
        ),
        (
            lambda folder: copy_llama(folder, generation_config={"eos_token_id": "x"}),
            "generation_config.json: “eos_token_id”",
        ),
    ],
)
def test_an_error_names_the_file(tmp_path, change, text):
    change(copy_llama(tmp_path))
    with pytest.raises(GLib.Error, match=text):
        load(tmp_path)


@pytest.mark.parametrize("name", ["", "a.gguf"])
def test_a_gguf_file_or_its_folder(tmp_path, name):
    GTensor.quantize_model(LLAMA, tmp_path / "a.gguf", GTensor.WeightType.F16)
    generator = load(tmp_path / name)
    generator.max_tokens = 12
    assert_allclose(
        generator.score(EXPECTED["prompts"][1]), EXPECTED["log_probabilities"], atol=0.02
    )
    assert GTensor.Chat(generator).send(EXPECTED["questions"][0]) == EXPECTED["replies"][0]


def test_several_gguf_files(tmp_path, fails):
    for name in ("a.gguf", "b-00001-of-00002.gguf", "b-00002-of-00002.gguf", "mmproj-a.gguf"):
        (tmp_path / name).touch()
    with pytest.raises(GLib.Error, match="several GGUF files") as caught:
        load(tmp_path)
    names = caught.value.message.rpartition(": ")[2].split(", ")
    assert sorted(names) == ["a.gguf", "b-00001-of-00002.gguf"]


def test_wrong_options(generator):
    for name, value in {"temperature": -1, "top_p": 2, "max_tokens": 0}.items():
        with pytest.raises(ValueError, match="must be from"):
            setattr(generator, name, value)
    with pytest.raises(TypeError, match="mapping"):
        generator.json_schema = 1
    with pytest.raises(ValueError, match="NUL"):
        generator.complete("a\0b")


def test_one_that_was_constructed_bare(fails):
    with fails("UNDEFINED", "not loaded"):
        GTensor.TextGenerator().complete("x")
