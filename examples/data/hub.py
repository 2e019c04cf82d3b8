"""Fetches files from the Hugging Face hub into folders of the user's cache."""

import hashlib
import os
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gtensor"
CHUNK_BYTES = 1 << 20
TIMEOUT_SECONDS = 300


def fetch(model: str, name: str, sha256: str | None = None) -> bytes:
    data = bytearray()
    url = f"{HUB}/{model}/resolve/main/{name}"
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        total = int(response.headers.get("Content-Length", 0))
        while chunk := response.read(CHUNK_BYTES):
            data += chunk
            progress = f"{len(data) / total:.0%} of {total:,}" if total else f"{len(data):,}"
            print(f"\rFetching {model}/{name}: {progress} bytes", end="", file=sys.stderr)
    print(file=sys.stderr)
    if sha256 not in (None, hashlib.sha256(data).hexdigest()):
        raise OSError(f"{name} does not have the expected checksum")
    return bytes(data)


def ensure_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Makes the folder unless it exists. It gets its name only once it is whole."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / folder.name
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
    return folder


def print_folder(title: str, ensure: Callable[[], Path]) -> None:
    """The main function of a script that fetches a model."""
    try:
        print(ensure())
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot fetch {title} from {HUB}: {error}")
