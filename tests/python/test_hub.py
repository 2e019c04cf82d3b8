"""Downloading, against a mock on loopback."""

import fcntl
import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from bridge import GLib, GTensor
from gi.repository import Gio
from mock_hub import FILES, NAME, NEEDED, WEIGHTS, MockHub, etag, files_in, is_setting
from optional_modules import needs_module
from programs import BUILD, run

pytestmark = needs_module("hub")

LARGE = "model.safetensors"
ETAG = etag(LARGE, WEIGHTS)
HALF = len(WEIGHTS) // 2
BERT, OTHER = NEEDED["config.json"], {"model_type": "unheard-of"}


@pytest.fixture(autouse=True)
def mock(tmp_path, monkeypatch):
    for variable in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(variable)
    with MockHub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.endpoint)
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        mock.commit = mock.publish(NAME, FILES)
        yield mock


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "hub/models--org--model"


def fetch(name=NAME, cancellable=None, **properties):
    return Path(GTensor.Hub(**properties).fetch(name, cancellable))


def fetch_async(progress, cancellable=None):
    hub, results = GTensor.Hub(), []
    hub.fetch_async(NAME, cancellable, progress, None, lambda _, result: results.append(result))
    hub.props.offline = True  # Too late to matter.
    while not results:
        GLib.MainContext.default().iteration(True)
    return Path(hub.fetch_finish(results[0]))


@contextmanager
def io_fails(code, text=""):
    with pytest.raises(GLib.Error) as caught:
        yield
    assert text in caught.value.message
    assert "secret" not in caught.value.message
    assert caught.value.matches(Gio.io_error_quark(), getattr(Gio.IOErrorEnum, code))


def cancel_when(wait):
    cancellable = Gio.Cancellable()
    threading.Thread(target=lambda: (wait(), time.sleep(0.2), cancellable.cancel())).start()
    return cancellable


def fetch_in_process(prelude="", *variables):
    """What a new process prints: the folder or the error, and whether it has loaded libsoup 3."""
    code = f"""
{prelude}
from bridge import GLib, GTensor
try:
    print(GTensor.Hub().fetch({NAME!r}, None))
except GLib.Error as error:
    print(error.message)
print("libsoup-3" in open("/proc/self/maps").read())"""
    process = run("env", *variables, sys.executable, "-c", code)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.splitlines()


def test_it_takes_what_is_needed(mock, folder):
    snapshot = fetch()
    assert snapshot == folder / "snapshots" / mock.commit
    assert files_in(snapshot) == set(NEEDED)
    assert (snapshot / LARGE).read_bytes() == WEIGHTS
    assert (snapshot / LARGE).readlink() == Path("../../blobs", ETAG)
    assert (folder / "refs/main").read_text() == mock.commit
    assert "special_tokens_map.json" in files_in(folder / ".no_exist" / mock.commit)


def test_a_cached_model_needs_no_request_and_no_libsoup(mock):
    snapshot = fetch()
    mock.requests.clear()
    assert fetch_in_process() == [str(snapshot), "False"]
    assert fetch(offline=True, update=True) == fetch(revision=mock.commit, update=True) == snapshot
    assert mock.requests == []


def test_part_of_a_model_is_not_taken_as_whole(mock):
    snapshot = Path(GTensor.Hub().fetch_tokenizer(NAME, None))
    assert files_in(snapshot) == {"tokenizer.json", "tokenizer_config.json"}
    with io_fails("NOT_FOUND", "offline"):
        fetch(offline=True)
    mock.publish(NAME, FILES | {LARGE: b"newer"})
    assert fetch() == snapshot
    assert files_in(snapshot) == set(NEEDED)


@pytest.mark.parametrize("damage", [Path.unlink, lambda blob: blob.write_bytes(b"short")])
def test_a_damaged_cache_is_repaired(mock, folder, damage):
    fetch()
    for path in ("refs/main", f"blobs/{ETAG}", f"trees/{mock.commit}.gtensor.json"):
        damage(folder / path)
    assert (fetch() / LARGE).read_bytes() == WEIGHTS


def test_updates(mock):
    old = fetch()
    commit = mock.publish(NAME, FILES | {LARGE: b"newer"})
    mock.faults[LARGE] = [404]
    with io_fails("NOT_FOUND", f"{NAME}: {LARGE}: "):
        fetch(update=True)
    assert fetch() == old
    assert fetch(update=True).name == fetch(offline=True).name == commit
    assert len(mock.downloads("tokenizer.json")) == 1


def test_a_revision_with_slashes(mock):
    commit = mock.publish(NAME, FILES, "refs/pr/1")
    assert fetch(revision="refs/pr/1").name == commit
    assert fetch(revision="refs/pr/1", offline=True).name == commit


INDEX = "model.safetensors.index.json"
SHARDS = {INDEX: {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}}
ONNX = ["onnx/model.onnx", "onnx/model.onnx_data", "onnx/model.onnx_data_1"]


@pytest.mark.parametrize(
    ("config", "needed", "others"),
    [
        (BERT, [INDEX, "1.safetensors", "2.safetensors"], ["3.safetensors", "model.onnx"]),
        (BERT, [*ONNX, "vocab.txt"], ["onnx/model_q4.onnx", "onnx/model.onnx_data_old"]),
        (OTHER, ["model.onnx", "model.onnx.data", "preprocessor_config.json"], [LARGE, *ONNX]),
        (OTHER, ["Net.ONNX", "chat_template.jinja"], ["old/net.onnx"]),
    ],
)
def test_the_choice_of_weights(mock, config, needed, others):
    files = {path: SHARDS.get(path, path.encode()) for path in needed + others}
    mock.publish(NAME, files | {"config.json": config})
    assert files_in(fetch()) == {"config.json", *needed}


@pytest.mark.parametrize(
    ("files", "code", "text"),
    [
        ({"config.json": OTHER, LARGE: b"1"}, "NOT_SUPPORTED", "only from an ONNX file"),
        ({"config.json": BERT, "pytorch_model.bin": b"1"}, "NOT_SUPPORTED", "only pickled"),
        ({}, "NOT_SUPPORTED", "no model.safetensors"),
        ({"b.onnx": b"1", "onnx/a.onnx": b"1"}, "ARGUMENT", "b.onnx, onnx/a.onnx"),
        ({"config.json": b"{", LARGE: b"1"}, "INVALID_FILE", "config.json"),
        ({"config.json": BERT, INDEX: {"weight_map": 1}}, "INVALID_FILE", INDEX),
        (FILES | {"modules.json": {}}, "INVALID_FILE", "modules.json"),
        (FILES | {"modules.json": b""}, "INVALID_FILE", "modules.json"),
    ],
)
def test_an_unusable_repository_fails_early(mock, fails, files, code, text):
    mock.publish(NAME, files)
    with fails(code, text):
        fetch()
    assert all(each.path.endswith(".json") for each in mock.downloads())


def test_one_file(mock):
    mock.publish(NAME, FILES | {"a/b.onnx": b"1", "a/b.onnx.data": b"2"})
    assert files_in(Path(GTensor.Hub().fetch_file(NAME, "README.md")).parent) == {"README.md"}
    path = Path(GTensor.Hub().fetch_file(NAME, "a/b.onnx"))
    assert path.read_bytes() == b"1"
    settings = set(NEEDED) - {LARGE}
    assert files_in(path.parents[1]) == {"README.md", "a/b.onnx", "a/b.onnx.data", *settings}
    for absent in ("b.onnx", "", "../../refs/main"):
        with io_fails("NOT_FOUND", f"no file “{absent}”"):
            GTensor.Hub().fetch_file(NAME, absent, None)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_cut_transfer_goes_on_with_rising_progress(mock, has_ranges):
    mock.has_ranges, mock.faults = has_ranges, {LARGE: ["cut", 503], "tree": ["cut"]}
    fractions = []
    assert (fetch_async(fractions.append) / LARGE).read_bytes() == WEIGHTS
    assert mock.downloads(f"{mock.commit}/{LARGE}")[-1].range == f"bytes={HALF}-"
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert pytest.approx(0.5, abs=0.01) in fractions


def test_a_poor_line_gets_there(mock):
    mock.faults[LARGE] = ["cut"] * 6
    assert (fetch() / LARGE).read_bytes() == WEIGHTS


def test_stalls_time_out(mock, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    mock.faults[LARGE] = ["stall", 429, 500, "silence"]
    with io_fails("TIMED_OUT", LARGE):
        fetch()
    assert (fetch() / LARGE).read_bytes() == WEIGHTS


def test_a_cancel_keeps_the_part(mock, folder):
    mock.faults[LARGE] = ["stall"]
    start = time.monotonic()
    with io_fails("CANCELLED"):
        fetch_async(None, cancel_when(mock.stalled.wait))
    assert time.monotonic() - start < 5
    assert (folder / f"blobs/{ETAG}.incomplete").stat().st_size == HALF
    assert not (folder / "refs").exists()
    assert (fetch() / LARGE).read_bytes() == WEIGHTS
    assert mock.downloads(f"{mock.commit}/{LARGE}")[-1].range == f"bytes={HALF}-"


@pytest.mark.parametrize("fault", ["corrupt", "endless"])
@pytest.mark.parametrize("path", [LARGE, "tokenizer.json"])
def test_wrong_content_is_dropped(mock, folder, path, fault):
    mock.faults[path] = [fault]
    with io_fails("INVALID_DATA", f"{path}: the download does not match its checksum"):
        fetch()
    assert not list(folder.glob(f"blobs/{etag(path, mock.commits[NAME, mock.commit][path])}*"))
    assert files_in(fetch()) == set(NEEDED)


@pytest.mark.parametrize("part", [b"wrong", WEIGHTS, WEIGHTS + b"long"], ids=len)
def test_any_old_part_will_do(folder, part):
    (folder / "blobs").mkdir(parents=True)
    (folder / f"blobs/{ETAG}.incomplete").write_bytes(part)
    assert (fetch() / LARGE).read_bytes() == WEIGHTS


def test_it_waits_for_a_lock(folder):
    path = folder.parent / ".locks" / folder.name / f"{ETAG}.lock"
    path.parent.mkdir(parents=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with io_fails("CANCELLED"):
            fetch(cancellable=cancel_when(lambda: time.sleep(0.3)))
        assert not list(folder.glob(f"blobs/{ETAG}*"))


def test_threads_download_each_file_once(mock):
    with ThreadPoolExecutor(6) as pool:
        [snapshot] = set(pool.map(fetch, [NAME] * 6))
    assert files_in(snapshot) == set(NEEDED)
    assert len(mock.downloads()) == len(NEEDED) - 1  # One is empty.


def test_the_token_stays_at_the_endpoint(mock, tmp_path):
    mock.token = "secret"
    with io_fails("PERMISSION_DENIED", "gated"):
        fetch(token="another-secret")
    with io_fails("INVALID_ARGUMENT", "token"):
        fetch(token="secret\r\nHeader: 1")
    (tmp_path / "token").write_text("secret\n")
    mock.requests.clear()
    fetch()
    seen = {(each.is_to_storage, each.authorization) for each in mock.requests}
    assert seen == {(False, "Bearer secret"), (True, None)}


@pytest.mark.parametrize("name", ["", "a/b/c", "../a", "a/..", "/a", "a--b", "a?b", "a\n", "é"])
def test_bad_names(mock, fails, name):
    with fails("ARGUMENT", "ORG/NAME"):
        fetch(name)
    assert mock.requests == []


@pytest.mark.parametrize("revision", ["", "..", "../../../a", "/a"])
def test_bad_revisions(fails, revision):
    with fails("ARGUMENT", "revision"):
        fetch(revision=revision)


def test_paths_from_the_server_stay_in_the_cache(mock, tmp_path):
    outside = ["../../../../out", str(tmp_path / "out")]
    files = {f"{path}/config.json": b"1" for path in outside}
    mock.publish(NAME, FILES | files | {"modules.json": [{"path": path} for path in outside]})
    fetch()
    for path in files:
        mock.publish(NAME, files | {"config.json": BERT, INDEX: {"weight_map": {"a": path}}})
        with io_fails("NOT_FOUND", path):
            fetch(update=True)
    assert [path.name for path in tmp_path.iterdir()] == ["hub"]


@pytest.mark.parametrize(
    ("lie", "code", "text"),
    [
        ({"lfs": {"oid": "../../../out".ljust(64, "a")}}, "INVALID_DATA", "no valid checksum"),
        ({"lfs": None, "oid": 1}, "INVALID_DATA", "no valid checksum"),
        ({"size": -1}, "INVALID_DATA", "no valid checksum"),
        ({"size": 1 << 60}, "NO_SPACE", "no space for 1.2"),
    ],
)
def test_bad_listings(mock, lie, code, text):
    mock.lies[LARGE] = lie
    with io_fails(code, text):
        fetch()
    mock.lies.clear()
    assert code == "NO_SPACE" or files_in(fetch()) == set(NEEDED)


@pytest.mark.parametrize(
    ("subject", "faults", "code", "text"),
    [
        ("revision", [b'{"sha": "../../../out"}'], "INVALID_DATA", "no valid commit"),
        ("revision", [b"[]"], "INVALID_DATA", "no valid commit"),
        ("revision", [b"<html>"], "INVALID_DATA", "not valid JSON"),
        ("revision", [b""], "INVALID_DATA", "not valid JSON"),
        ("revision", [404], "NOT_FOUND", "404"),
        ("revision", [403], "PERMISSION_DENIED", "403"),
        ("tree", [b"[" * 100000], "INVALID_DATA", "not valid JSON"),
        ("tree", [b"{}"], "INVALID_DATA", "no valid list"),
        ("tree", ["endless"], "MESSAGE_TOO_LARGE", "too long"),
        (LARGE, [{"Location": "file:///secret"}], "INVALID_ARGUMENT", "redirects to no HTTP"),
        (LARGE, [{"Location": "?secret"}] * 20, "TOO_MANY_LINKS", "too often"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_replies(mock, subject, faults, code, text):
    mock.faults[subject] = faults
    with io_fails(code, text):
        fetch()


def test_no_server(mock):
    mock.__exit__()
    with io_fails("CONNECTION_REFUSED", "cannot reach 127.0.0.1"):
        fetch()
    with io_fails("INVALID_ARGUMENT", "endpoint"):
        fetch(endpoint="nonsense")


def test_a_failed_write():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000))"
    assert f"{ETAG}.incomplete: File too large" in fetch_in_process(limit)[0]
    assert (fetch() / LARGE).read_bytes() == WEIGHTS


def test_defaults(mock, tmp_path, monkeypatch):
    props = GTensor.Hub.new().props
    assert (props.endpoint, props.cache_folder) == (mock.endpoint, f"{tmp_path}/hub")
    assert (props.token, props.revision, props.offline, props.update) == (None, "main", 0, 0)
    for name, value in {"HF_TOKEN": "a", "HF_HUB_CACHE": "~/b", "HF_HUB_OFFLINE": "Yes"}.items():
        monkeypatch.setenv(name, value)
    props = GTensor.Hub(cache_folder=None).props
    assert (props.token, props.cache_folder, props.offline) == ("a", f"{Path.home()}/b", True)


def test_without_tls(mock):
    endpoint = mock.endpoint.replace("http", "https")
    message, _ = fetch_in_process("", "GIO_USE_TLS=dummy", f"HF_ENDPOINT={endpoint}")
    assert "glib-networking" in message


def test_beside_libsoup_2(tmp_path):
    run("cc", "-shared", "-Wl,-soname,libsoup-2.4.so.1", "-xc", os.devnull, "-o", tmp_path / "old")
    message, is_loaded = fetch_in_process(f"import ctypes; ctypes.CDLL('{tmp_path}/old')")
    assert ("libsoup 2" in message, is_loaded) == (True, "False")


def test_without_the_module(tmp_path):
    library = shutil.copy(BUILD / "gtensor/libgtensor-1.0.so.0", tmp_path)
    message, _ = fetch_in_process("", f"LD_PRELOAD={library}")
    assert "“hub” module is not installed; it needs libsoup-3.0" in message
