"""Chats, on a tiny Llama and on networks that follow a script."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from bridge import GLib, GTensor
from gi.repository import Gio
from tiny_language import EXPECTED, LLAMA, copy_llama, write_endless, write_script

Chat, Reason = GTensor.Chat, GTensor.StopReason
load = GTensor.TextGenerator.new_from_file
QUESTIONS, REPLIES = EXPECTED["questions"], EXPECTED["replies"]


@pytest.fixture
def chat():
    return Chat.new(load(LLAMA))


def listed(chat):
    return [(message.role, message.text) for message in chat]


def wait_until(is_done):
    while not is_done():
        GLib.MainContext.default().iteration(True)


def start(chat, text, cancellable=None):
    """Returns a function that waits for the reply."""
    results = []
    chat.send_async(text, cancellable, callback=lambda _, result: results.append(result))
    return lambda: wait_until(results.__len__) or chat.send_finish(results[0])


def is_cancel(caught):
    return caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)


def test_replies_are_transformers_and_reuse_the_cache(chat):
    assert [chat.send(question) for question in QUESTIONS] == REPLIES
    assert listed(chat)[-2:] == [("user", QUESTIONS[2]), ("assistant", REPLIES[2])]
    first, second, third = (chat[i] for i in (1, 3, 5))
    assert first.cached_tokens == 0
    assert first.prompt_tokens <= second.cached_tokens < second.prompt_tokens <= third.cached_tokens
    assert repr(third) == f"<Message assistant: {REPLIES[2]!r}>"


def test_a_restored_chat_goes_on_the_same(chat):
    for question, reply in zip(QUESTIONS[:2], REPLIES, strict=False):
        chat.append("user", question)
        chat.append(role="assistant", text=reply)
    assert chat.send(QUESTIONS[2]) == REPLIES[2]


def test_removing_and_clearing(chat, fails):
    changes = []
    chat.connect("items-changed", lambda _, *change: changes.append(change))
    chat.send(QUESTIONS[0])
    chat.send("something else")
    chat.remove(-1)
    chat.remove(2)
    assert chat.send(QUESTIONS[1]) == REPLIES[1]
    chat.clear()
    assert chat.send(QUESTIONS[0]) == REPLIES[0]
    assert chat[1].cached_tokens == chat[1].prompt_tokens - 1
    assert changes == [(0, 0, 2), (2, 0, 2), (3, 1, 0), (2, 1, 0), (2, 0, 2), (0, 4, 0), (0, 0, 2)]
    for position in (2, -3):
        with fails("INDEX", f"no message {position}"):
            chat.remove(position)


@pytest.mark.parametrize("send", [Chat.send, lambda *arguments: start(*arguments)()])
def test_a_reply_grows_in_the_list(chat, send):
    events = []

    def on_changed(_, position, n_removed, n_added):
        events.append(listed(chat))
        chat[1].connect("notify::text", lambda reply, _: events.append(reply.text))
        chat[1].connect("notify::stop-reason", lambda reply, _: events.append(reply.stop_reason))

    chat.connect("items-changed", on_changed)
    chat.connect("notify::busy", lambda *_: events.append(chat.busy))
    assert send(chat, QUESTIONS[0]) == REPLIES[0]
    assert events[:2] == [[("user", QUESTIONS[0]), ("assistant", "")], True]
    assert all(REPLIES[0].startswith(text) for text in events[2:-3])
    assert events[-3:] == [REPLIES[0], Reason.END_OF_TEXT, False]


def test_the_prompt(chat):
    chat.system_prompt, chat.template_variables = "Be kind.", {"enable_thinking": False}
    chat.append("user", "a")
    chat.append("assistant", "b")
    assert chat.render_prompt("c") == (
        "<s><|start|>system: Be kind.<|end|><|start|>user: a<|end|><|start|>assistant: b<|end|>"
        "<|start|>user: c<|end|><|start|>assistant: (briefly)"
    )
    assert len(chat) == 2


def test_no_text_becomes_a_control_token(chat):
    def count_tokens(text):
        other = Chat(chat.generator, system_prompt=text, template_variables={"x": text})
        other.chat_template = "{% for m in messages %}{{ m.content }}</s>{% endfor %}{{ x }}"
        other.append("assistant", text)
        other.send(text)
        return other[-1].prompt_tokens

    chat.generator.parse_special = True
    assert count_tokens("<|end|>") == count_tokens("[|end|]")


def test_a_chat_follows_its_generator_until_it_has_its_own_option(chat):
    other = Chat(chat.generator, max_tokens=1, json_schema={"enum": [7]})
    chat.generator.max_tokens = 2
    assert (chat.max_tokens, other.max_tokens) == (2, 1)
    assert (chat.send(QUESTIONS[0]), other.send(QUESTIONS[0])) == ("dog dog", "7")
    assert chat.generator.json_schema is None
    with pytest.raises(TypeError, match="no option 'colour'"):
        Chat(chat.generator, colour=1)


def test_a_running_reply_refuses_changes_and_survives_a_cancel(tmp_path, fails):
    chat, cancellable = Chat(load(write_endless(tmp_path))), Gio.Cancellable()
    finish = start(chat, "x", cancellable)
    wait_until(lambda: chat[1].text)
    for call in (lambda: chat.send("y"), start(chat, "y"), chat.clear, lambda: chat.remove(0)):
        with fails("STATE", "still writing"):
            call()
    cancellable.cancel()
    with pytest.raises(GLib.Error) as caught:
        finish()
    assert is_cancel(caught)
    assert (len(chat), chat[1].text[:3], chat[1].stop_reason) == (2, "cat", Reason.CANCELLED)
    chat.max_tokens = 2
    assert chat.send("y") == "cat dog"


def test_a_cancel_before_any_text_leaves_nothing(chat):
    cancellable = Gio.Cancellable()
    cancellable.cancel()
    for send in (chat.send, lambda *arguments: start(chat, *arguments)()):
        with pytest.raises(GLib.Error) as caught:
            send("x", cancellable)
        assert is_cancel(caught)
        assert (len(chat), chat.busy) == (0, False)
    assert chat.send(QUESTIONS[0]) == REPLIES[0]


def test_an_error_leaves_the_chat_as_it_was(chat, fails):
    chat.send(QUESTIONS[0])
    with fails("ARGUMENT", "too long for the context of 256"):
        chat.send("x" * 300)
    chat.template_variables = "[]"
    with fails("ARGUMENT", "template-variables is not a JSON object"):
        start(chat, "x")()
    chat.template_variables = None
    assert (len(chat), chat.dropped_messages) == (2, 0)
    assert chat.send(QUESTIONS[1]) == REPLIES[1]


def test_a_full_context_drops_turns_in_large_steps(tmp_path):
    chat = Chat(load(write_script(tmp_path, ["▁cat", "</s>"])), system_prompt="Be kind.")
    chat.append("system", "Be brief.")
    drops = []
    chat.connect("notify::dropped-messages", lambda *_: drops.append(chat.dropped_messages))
    for turn in range(60):
        n_drops, prompt = len(drops), chat.render_prompt(f"{turn}")
        assert chat.send(f"{turn}") == "cat"
        assert chat[-1].prompt_tokens + chat.max_tokens <= 256
        assert prompt.count("user: ") == (len(chat) - max(chat.dropped_messages, 1)) / 2
        assert "Be kind.<|end|><|start|>system: Be brief.<|end|><|start|>user" in prompt
        if turn > 0 and len(drops) == n_drops:
            assert chat[-1].cached_tokens >= chat[-3].prompt_tokens
    assert len(chat) == 121
    assert 3 <= len(drops) <= 8
    assert drops == sorted(drops)
    chat.clear()
    assert drops[-1] == 0


def test_a_longer_context_brings_turns_back(chat):
    chat.context_length = 40
    for question in QUESTIONS:
        chat.send(question)
    assert chat.dropped_messages == 4
    chat.context_length = 256
    chat.send("x")
    assert chat.dropped_messages == 0


def test_a_long_message_leaves_its_reply_the_rest(chat):
    chat.append("system", "Be brief.")
    chat.min_tokens = chat.max_tokens = 100
    chat.send("x" * 200)
    assert (chat.dropped_messages, chat[-1].stop_reason) == (0, Reason.CONTEXT_FULL)
    assert chat[-1].prompt_tokens + chat[-1].reply_tokens == 256


def test_a_long_history(chat):
    for _ in range(5000):
        chat.append("user", "the cat")
        chat.append("assistant", "the dog")
    chat.send("why")
    assert 9950 < chat.dropped_messages < 10_000


def test_chats_on_threads_share_a_generator(chat):
    def talk(_):
        own = Chat(chat.generator)
        return [own.send(question) for question in QUESTIONS]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(talk, range(8))) == [REPLIES] * 8


NAMED = [
    {"name": "tool_use", "template": "no"},
    {"name": "default", "template": "A{{ eos_token }}"},
]


@pytest.mark.parametrize(
    ("setting", "files"),
    [
        (NAMED, {}),
        ("no", {"chat_template.jinja": "A{{ eos_token }}"}),
        (None, {"chat_template.json": json.dumps({"chat_template": "A{{ eos_token }}"})}),
    ],
)
def test_where_the_template_is(tmp_path, setting, files):
    settings = {"chat_template": setting, "eos_token": {"content": "</s>"}}
    copy_llama(tmp_path, tokenizer_config=settings)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert Chat(load(tmp_path)).render_prompt("x") == "A</s>"


@pytest.mark.parametrize(
    ("setting", "files", "text"),
    [
        (None, {}, "has no chat template"),
        (NAMED[:1], {}, "tokenizer_config.json: .*“default”"),
        ("{% if", {}, "tokenizer_config.json: .*line 1"),
        ("{{ raise_exception('no way') }}", {}, "tokenizer_config.json: .*no way"),
        ("", {}, "the prompt is empty"),
        (None, {"chat_template.jinja": b"\xff"}, "chat_template.jinja: .*UTF-8"),
        (None, {"chat_template.json": b"{"}, "chat_template.json: "),
    ],
)
def test_a_bad_template_stops_only_the_chat(tmp_path, setting, files, text):
    copy_llama(tmp_path, tokenizer_config={"chat_template": setting})
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    chat = Chat(load(tmp_path))
    with pytest.raises(GLib.Error, match=text):
        chat.send("x")
    chat.chat_template = "{{ bos_token }}the cat"
    assert chat.generator.complete(EXPECTED["prompts"][1]) == EXPECTED["completions"][1]
    assert chat.send("x")
