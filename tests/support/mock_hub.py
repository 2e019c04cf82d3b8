"""A Hugging Face hub on loopback, which redirects, stalls, cuts and corrupts on demand."""

import hashlib
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

PAGE_LENGTH = 8


def is_in_lfs(path):
    return re.search(r"\.(safetensors|onnx|bin)", path) is not None


def git_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def etag(path, content):
    return hashlib.sha256(content).hexdigest() if is_in_lfs(path) else git_id(content)


@dataclass
class Request:
    method: str
    path: str
    range: str | None
    authorization: str | None
    is_to_storage: bool


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def reply(self, status, body=b"", headers=(), fault=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            if fault != "endless" or name != "Content-Length":
                self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        if fault == "corrupt":
            body = body[:-1] + bytes([body[-1] ^ 1])
        sent = {"cut": len(body) // 2, "stall": len(body) // 2, "silence": 0}.get(fault)
        self.wfile.write(body[:sent])
        while fault == "endless":
            self.wfile.write(bytes(1 << 16))
        if fault in ("stall", "silence"):
            self.hub.stalled.set()
            self.hub.closing.wait()
        self.close_connection |= sent is not None

    def do_GET(self):
        hub = self.hub = self.server.hub
        url = urlsplit(self.path)
        path, is_storage = unquote(url.path), self.server is hub.servers[1]
        authorization = self.headers["Authorization"]
        hub.requests.append(
            Request(self.command, path, self.headers["Range"], authorization, is_storage)
        )
        api = re.fullmatch(r"/api/models/(.+?)(?:/(revision|tree)/(.+))?", path)
        file = re.fullmatch(r"(/again)?/(.+?)/resolve/([^/]+)/(.+)", path)
        if not api and not file:
            return self.reply(404)
        name, revision = (api[1], api[3] or "main") if api else (file[2], file[3])
        commit = hub.refs.get((name, revision), revision)
        files = hub.commits.get((name, commit))
        if files is None:
            return self.reply(404, headers={"X-Error-Code": "RepoNotFound"})
        if api:
            return self.answer_api(name, api[2], commit, files, parse_qs(url.query))
        if hub.token and not is_storage and authorization != f"Bearer {hub.token}":
            return self.reply(401, headers={"X-Error-Code": "GatedRepo"})
        return self.answer_file(file[4], commit, files, is_final=bool(file[1]))

    do_HEAD = do_GET

    def answer_api(self, name, kind, commit, files, query):
        headers = {}
        if kind == "tree":
            start = int(query.get("cursor", [0])[0])
            answer = [self.hub.describe(*file) for file in files.items()]
            if len(answer) > start + PAGE_LENGTH:
                url = f"{self.hub.endpoint}/api/models/{name}/tree/{commit}"
                headers["Link"] = f'<{url}?cursor={start + PAGE_LENGTH}>; rel="next"'
            answer = answer[start : start + PAGE_LENGTH]
        else:
            answer = {"id": name, "sha": commit, "siblings": [{"rfilename": f} for f in files]}
        self.misbehave(kind, 200, json.dumps(answer).encode(), headers)

    def answer_file(self, path, commit, files, is_final):
        headers = {"X-Repo-Commit": commit}
        if path not in files:
            return self.reply(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        content = files[path]
        headers |= {"ETag": f'"{etag(path, content)}"'}
        # As on the real hub, a large file is on another origin, and a small one on the same.
        if not is_final and is_in_lfs(path):
            headers |= {"Location": f"{self.hub.storage}/again{self.path}"}
            return self.reply(302, headers=headers | {"X-Linked-Size": len(content)})
        if not is_final:
            return self.reply(307, b"Moved", headers | {"Location": f"/again{self.path}"})
        if not self.headers["Range"] or not self.hub.has_ranges:
            return self.misbehave(path, 200, content, headers)
        start = int(re.fullmatch(r"bytes=(\d+)-", self.headers["Range"])[1])
        headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return self.misbehave(path, 206, content[start:], headers)

    def misbehave(self, subject, status, body, headers):
        waiting = self.hub.faults.get(subject)
        match waiting.pop(0) if waiting and self.command == "GET" else None:
            case int(status):
                self.reply(status)
            case bytes(body):
                self.reply(status, body)
            case {"Location": _} as headers:
                self.reply(302, headers=headers)
            case fault:
                self.reply(status, body, headers, fault)


class MockHub:
    """A context that serves at `endpoint`, and its large files at `storage`.

    `faults` has a list for a file's path, "revision" or "tree", of which each request takes one:
    an HTTP status, a body, a redirect's headers, "cut", "stall", "silence", "corrupt" or "endless".
    """

    def __init__(self):
        self.commits, self.refs, self.faults = {}, {}, {}
        # By path, members that replace those of the listing.
        self.lies = {}
        self.requests = []
        self.token = None
        self.has_ranges = True
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
        self.endpoint, self.storage = (f"http://127.0.0.1:{s.server_port}" for s in self.servers)

    def __enter__(self):
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def publish(self, name, files, revision="main"):
        """Makes a commit of the files, which are bytes or JSON values, and returns its hash."""
        files = {
            path: content if isinstance(content, bytes) else json.dumps(content).encode()
            for path, content in files.items()
        }
        commit = self.refs[name, revision] = git_id(b"%d" % len(self.commits))
        self.commits[name, commit] = files
        return commit

    def describe(self, path, content):
        entry = {"type": "file", "path": path, "size": len(content), "oid": git_id(content)}
        if is_in_lfs(path):
            entry["lfs"] = {"oid": etag(path, content), "size": len(content), "pointerSize": 130}
        return entry | self.lies.get(path, {})

    def downloads(self, path=""):
        """The requests that were answered with the content of a file whose path ends so."""
        gets = [each for each in self.requests if each.method == "GET"]
        return [each for each in gets if re.match(f"/again/.*{re.escape(path)}$", each.path)]


def is_setting(variable):
    """Whether an environment variable could lead a client away from the mock."""
    return re.match(r"HF_|HUGGING|TRANSFORMERS_|.*_proxy$", variable, re.IGNORECASE) is not None


NAME = "org/model"
WEIGHTS = hashlib.shake_128(b"weights").digest(1 << 20)
# A sentence-transformers repository: what a model needs, and the rest.
NEEDED = {
    "config.json": {"model_type": "bert", "architectures": ["BertModel"]},
    "model.safetensors": WEIGHTS,
    "tokenizer.json": {"model": {}},
    "tokenizer_config.json": b"",
    "modules.json": [{"path": ""}, {"path": "1_Pooling"}, {"path": "2 Dénse#"}, {"path": "3_Norm"}],
    "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
    "2 Dénse#/config.json": {"bias": True},
    "2 Dénse#/model.safetensors": b"dense",
}
FILES = NEEDED | {
    "README.md": b"A model",
    "vocab.txt": b"[PAD]",
    "pytorch_model.bin": b"pickle",
    "onnx/model.onnx": b"graph",
}


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
