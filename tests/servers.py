"""A web server on loopback that sends ranges of files, and that can be made to fail."""

import re
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, path = self.server, self.server.folder / self.path.partition("?")[0].lstrip("/")
        server.before_answer()
        if not path.is_file():
            return self.send_error(404)
        content = path.read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = content[first : last + 1] if server.sends_ranges else content
        self.send_response(206 if server.sends_ranges else 200)
        if server.sends_ranges:
            self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(content)}")
        if server.sends_tags:
            self.send_header("ETag", f'"{path.stat().st_mtime_ns}"')
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        server.n_bytes += len(part)
        if server.n_bytes > server.fails_after_bytes:
            self.wfile.write(part[: len(part) // 2])
            self.close_connection = True
            return server.has_ended.wait(30 if server.hangs else 0)
        return self.wfile.write(part)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    sends_ranges = sends_tags = True
    hangs, n_bytes, fails_after_bytes = False, 0, float("inf")
    request_queue_size = 64

    def before_answer(self):
        pass

    def handle_error(self, *_):
        """A client that gives up breaks the pipe."""


@contextmanager
def web_server(folder, *, is_secure=False):
    """Serve a folder. A secure server signs its own certificate, `folder/server.pem`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.has_ended = folder, threading.Event()
        server.url = f"http{'s' * is_secure}://127.0.0.1:{server.server_port}"
        if is_secure:
            if not shutil.which("openssl"):
                pytest.skip("needs openssl")
            request = (
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
                "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem"
            )
            subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "server.pem", folder / "server.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.has_ended.set()
            server.shutdown()
