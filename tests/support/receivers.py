"""An HTTP server that records what it is sent, and answers as it is told."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`answer` takes a request and gives status, headers and body. The body may be a generator."""

    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.closing = threading.Event()

    def answer(self, request):
        return 200, {}, b""

    def hang(self, _request=None):
        self.closing.wait()
        return 500, {}, b""

    def of_type(self, event_type):
        return [request for request in self.requests if request.json["type"] == event_type]

    def handle_error(self, *_):
        """Clients that are killed hang up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        request = Received(self.command, self.path, headers, self.rfile.read(length))
        if len(request.body) < length:
            return
        self.server.requests.append(request)
        status, headers, body = self.server.answer(request)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = _handle  # noqa: N815

    def log_message(self, *_):
        pass
