"""A package index on the loopback interface, which serves a folder of toy wheels."""

import base64
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

from tests.repro import toy


class ToyIndex(ThreadingHTTPServer):
    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        folder.mkdir()
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.folder, self.url = folder, f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/simple"
        self.facts = {}  # by file, as the JSON API has them
        self.requests = []
        self.login, self.html = None, False
        self.down = False  # or True, or the part of the paths that are down
        self.missing = 404
        self.drip = 0  # seconds between an answer's bytes
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(
        self, name, version, source="", requires=(), day=None, files=None, module=None, home=None, **facts
    ):
        wheel = toy.build_wheel(self.folder, name, version, source, module, requires, files, home)
        dated = {"upload-time": f"{day}T00:00:00Z"} if day else {}
        self.facts[wheel.name] = {key.replace("_", "-"): value for key, value in facts.items()} | dated

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, path = self.server, unquote(urlsplit(self.path).path)
        index.requests.append(path)
        name = path.strip("/").rpartition("/")[2]
        files = {
            file: facts
            for file, facts in index.facts.items()
            if file.startswith(name.replace("-", "_") + "-")
        }
        if index.down is True or (index.down and index.down in path):
            self._answer(503)
        elif (
            index.login and self.headers["Authorization"] != f"Basic {base64.b64encode(index.login).decode()}"
        ):
            self._answer(401)
        elif name in index.facts:
            self._answer(200, (index.folder / name).read_bytes())
        elif path == "/simple/":
            self._answer(200)
        elif not files:
            self._answer(index.missing)
        elif index.html:
            self._answer(
                200, "".join(f'<a href="/files/{quote(file)}">{file}</a>' for file in files).encode()
            )
        else:
            rows = [{"filename": file, "url": f"/files/{file}", "hashes": {}} | files[file] for file in files]
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": rows}
            self._answer(200, json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json")

    do_HEAD = do_GET

    def _answer(self, status, body=b"", kind="text/html"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                for part in [bytes([byte]) for byte in body] if self.server.drip else [body]:
                    self.wfile.write(part)
                    time.sleep(self.server.drip)

    def log_message(self, *_):
        pass
