"""GTensor and huggingface_hub share a cache, in both directions."""

import os
from pathlib import Path

import pytest
from bridge import GLib, GTensor
from mock_hub import FILES, NAME, NEEDED, MockHub, files_in, is_setting
from optional_modules import needs_module

pytestmark = needs_module("hub")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with MockHub() as mock, pytest.MonkeyPatch.context() as patch:
        for variable in filter(is_setting, list(os.environ)):
            patch.delenv(variable)
        patch.setenv("HF_ENDPOINT", mock.endpoint)
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("home")))
        mock.publish(NAME, FILES)
        yield mock


@pytest.fixture
def peer(server):
    # It reads the environment as it is imported.
    import huggingface_hub.constants
    import huggingface_hub.errors

    assert server.endpoint == huggingface_hub.constants.ENDPOINT
    server.requests.clear()
    return huggingface_hub


@pytest.fixture
def hub(server, tmp_path):
    return GTensor.Hub(cache_folder=str(tmp_path))


def test_it_finds_ours(server, peer, hub, tmp_path):
    snapshot = hub.fetch(NAME, None)
    server.requests.clear()
    assert peer.snapshot_download(NAME, cache_dir=tmp_path, local_files_only=True) == snapshot
    for path in NEEDED:
        assert peer.hf_hub_download(NAME, path, cache_dir=tmp_path) == f"{snapshot}/{path}"
    assert server.downloads() == []
    absent = peer.try_to_load_from_cache(NAME, "special_tokens_map.json", cache_dir=tmp_path)
    assert absent is peer._CACHED_NO_EXIST

    scan = peer.scan_cache_dir(tmp_path)
    assert (scan.warnings, [each.nb_files for each in scan.repos]) == ([], [len(NEEDED)])
    peer.snapshot_download(NAME, cache_dir=tmp_path)
    assert len(server.downloads()) == len(FILES) - len(NEEDED)


def test_we_find_its_snapshot(server, peer, hub, tmp_path):
    snapshot = peer.snapshot_download(NAME, cache_dir=tmp_path)
    server.requests.clear()
    assert hub.fetch(NAME, None) == snapshot
    assert server.requests == []


def test_we_find_its_single_files(server, peer, hub, tmp_path):
    paths = {path: peer.hf_hub_download(NAME, path, cache_dir=tmp_path) for path in NEEDED}
    with pytest.raises(peer.errors.EntryNotFoundError):
        peer.hf_hub_download(NAME, "special_tokens_map.json", cache_dir=tmp_path)
    snapshot = str(Path(paths["config.json"]).parent)
    server.requests.clear()
    assert hub.fetch_file(NAME, "model.safetensors", None) == paths["model.safetensors"]
    assert hub.fetch_tokenizer(NAME, None) == snapshot
    assert GTensor.Hub(cache_folder=str(tmp_path), offline=True).fetch(NAME, None) == snapshot
    assert server.requests == []
    assert hub.fetch(NAME, None) == snapshot
    assert server.downloads() == []


def test_we_complete_its_single_files(server, peer, hub, tmp_path):
    for path in ("config.json", "model.safetensors"):
        peer.hf_hub_download(NAME, path, cache_dir=tmp_path)
    assert files_in(Path(hub.fetch(NAME, None))) == set(NEEDED)
    assert len(server.downloads()) == len(NEEDED) - 1  # One is empty.


def test_we_complete_its_partial_snapshot(peer, hub, tmp_path):
    patterns = ["config.json", "model.safetensors"]
    peer.snapshot_download(NAME, cache_dir=tmp_path, allow_patterns=patterns)
    with pytest.raises(GLib.Error, match="offline"):
        GTensor.Hub(cache_folder=str(tmp_path), offline=True).fetch(NAME, None)
    assert files_in(Path(hub.fetch(NAME, None))) == set(NEEDED)
