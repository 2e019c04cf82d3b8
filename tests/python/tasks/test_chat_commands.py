"""gtensor generate and chat, bench on a language model, and fetching one."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mock_hub import MockHub, files_in, is_setting
from optional_modules import has_module
from programs import BUILD, LANGUAGES, SOURCE
from tiny_language import EXPECTED, LLAMA, write_endless, write_script

COMMAND = BUILD / "gtensor/cli/gtensor"
QUESTIONS, REPLIES = EXPECTED["questions"], EXPECTED["replies"]


def run(*arguments, stdin=""):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    options = {"capture_output": True, "encoding": "utf-8", "env": environment}
    return subprocess.run(arguments, input=stdin, check=False, **options)


def printed(*arguments, **options):
    process = run(COMMAND, *arguments, **options)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


@pytest.fixture
def mock(tmp_path, monkeypatch):
    if not has_module("hub"):
        pytest.skip("built without libsoup")
    for variable in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(variable)
    with MockHub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.endpoint)
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        yield mock


def test_generate():
    prompt, text = EXPECTED["prompts"][4], EXPECTED["completions"][4]
    assert (
        printed("generate", LLAMA, prompt)
        == printed("generate", LLAMA, stdin=prompt)
        == f"{text}\n"
    )
    assert (
        printed("generate", LLAMA, "the cat", "--repetition-penalty=5")[:-1]
        == EXPECTED["penalized"]
    )
    reply = json.loads(printed("generate", LLAMA, prompt, "--json", "--stop=x", "--stop=é"))
    assert (reply["text"], reply["stop_reason"]) == (text.partition("é")[0], "stop-string")


def test_sampling_options():
    options = ["--temperature=2", "--top-k=0", "--top-p=0.9", "--min-p=0.01", "--set=min-tokens=9"]
    texts = [printed("generate", LLAMA, "x", *options, f"--seed={seed}") for seed in (1, 2, 1)]
    assert texts[0] == texts[2] != texts[1]


def test_a_schema_as_text_or_as_a_file(tmp_path):
    (tmp_path / "a.json").write_text(schema := '{"enum": ["yes"]}')
    for given in (schema, tmp_path / "a.json"):
        assert json.loads(printed("chat", LLAMA, "x", "--schema", given)) == "yes"


def test_chat(tmp_path):
    assert printed("chat", LLAMA, stdin="\n\n".join(QUESTIONS)).splitlines() == REPLIES
    lines = printed("chat", LLAMA, *QUESTIONS, "--json").splitlines()
    assert [json.loads(line)["text"] for line in lines] == REPLIES

    (tmp_path / "a").write_text("{{ raise_exception(messages[0].content ~ mark) }}")
    options = ["--template", tmp_path / "a", "--system=café", '--variables={"mark": "!"}']
    assert "café!" in run(COMMAND, "chat", LLAMA, "x", *options).stderr


def test_a_full_context_is_told():
    process = run(COMMAND, "chat", LLAMA, *QUESTIONS, "--context-length=40")
    assert process.returncode == 0
    assert "no longer sees the oldest" in process.stderr
    assert "cut short" in run(COMMAND, "generate", LLAMA, "the cat", "--context-length=5").stderr


def test_control_characters_are_escaped(tmp_path):
    tokens = ["<0x1B>", "[", "<0x0D>", "<0x0A>", "<0xC2>", "<0x9B>", "é", "</s>"]
    write_script(tmp_path, tokens)
    assert printed("generate", tmp_path, "x") == "\\u001b[\\u000d\n\\u009bé\n"


def test_an_interrupt_ends_the_reply_but_not_the_chat(tmp_path):
    ours, theirs = pty.openpty()
    command = [COMMAND, "chat", write_endless(tmp_path)]
    pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        try:
            for _ in range(2):
                os.write(ours, b"x\n")
                assert process.stdout.read(3) == b"cat"
                process.send_signal(signal.SIGINT)
                assert process.stdout.readline().endswith(b"\n")
            os.write(ours, b"\x04")
            assert (process.wait(60), process.stderr.read()) == (0, b"> > > \n")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_bench():
    options = ["--prompt-tokens=20", "--reply-tokens=30", "--context=40", "--runs=2", "--threads=1"]
    text = printed("bench", LLAMA, *options)
    assert re.search(r"^Runs: 2\nContext: 40 tokens$", text, re.MULTILINE)
    assert re.search(r"^Prompt: [\d.]+ tokens/s \(20 tokens\)$", text, re.MULTILINE)
    assert re.search(r"^Reply: [\d.]+ tokens/s \(30 tokens\)$", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["generate", LLAMA, "a", "b"], 2, "the usage is"),
        (["generate", LLAMA, "a", "--top-p=2"], 2, "top-p: 2 is not from 0 to 1"),
        (["generate", LLAMA, "a", "--set=weight-bytes=1"], 2, "no property"),
        (["generate", LLAMA, "a", "--schema=none.json"], 1, "none.json"),
        (["chat", LLAMA, "x" * 300], 1, "too long"),
        (["chat", LLAMA / "../bert", "x"], 1, "“bert”"),
        (["bench", LLAMA], 2, "too long for the context of 256"),
        (["bench", LLAMA, "--profile"], 2, "only for an ONNX file"),
    ],
)
def test_errors(arguments, status, text):
    process = run(COMMAND, *arguments)
    assert (process.returncode, process.stdout) == (status, "")
    assert text in process.stderr


def test_fetching_a_folder(mock):
    files = {path.name: path.read_bytes() for path in LLAMA.iterdir()}
    files |= {"chat_template.json": b"{}"}
    mock.publish("org/llama", files | {"onnx/model.onnx": b"", "a.gguf": b""})
    assert printed("chat", "hf:org/llama", QUESTIONS[0])[:-1] == REPLIES[0]
    assert files_in(Path(printed("fetch", "org/llama")[:-1])) == set(files)


def test_fetching_gguf_files(mock):
    parts = {f"q4/a-0000{i}-of-00002.gguf" for i in (1, 2)}
    others = ["b.gguf", "c-00001-of-00002.gguf"]
    mock.publish("org/many", dict.fromkeys([*parts, *others], b"GGUF"))
    mock.publish("org/one", dict.fromkeys(["b.gguf", "mmproj-b.gguf", "README.md"], b"GGUF"))
    assert files_in(Path(printed("fetch", "org/one")[:-1])) == {"b.gguf"}
    assert files_in(Path(printed("fetch", f"org/many/{min(parts)}")[:-1]).parents[1]) == parts
    assert "several GGUF files" in run(COMMAND, "fetch", "org/many").stderr
    assert (
        "no file “c-00002-of-00002.gguf”" in run(COMMAND, "fetch", f"org/many/{others[1]}").stderr
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_examples(language):
    command = {
        "python": [sys.executable, SOURCE / "examples/python/chat.py"],
        "gjs": ["gjs", "-m", SOURCE / "examples/gjs/chat.js"],
    }.get(language, [BUILD / f"examples/chat-{language}"])
    process = run(*command, LLAMA, stdin="\n".join(QUESTIONS) + "\n")
    assert (process.returncode, process.stdout.splitlines()) == (0, REPLIES)
    assert run(*command, "none").returncode == 1
