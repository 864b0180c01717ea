"""Small HTTP servers on loopback, which stand in for other people's."""

import base64
import json
import re
import ssl
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Receiver:
    """It keeps each request. `reply` gives a status, a JSON value or bytes, and any headers.
    Bytes that trickle in come from a generator, and the connection then ends."""

    def __init__(self, certificates=None):
        self.requests, self.is_down, receiver = [], False, self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def handle_any(self):
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, value, *more = (503, {}) if receiver.is_down else receiver.reply(self)
                headers = dict(*more)
                if isinstance(value, Iterator):
                    self.close_connection = True
                else:
                    value = [value if isinstance(value, bytes) else json.dumps(value).encode()]
                    headers["content-length"] = len(value[0])
                self.send_response(status)
                for name, text in headers.items():
                    self.send_header(name, text)
                self.end_headers()
                self.wfile.writelines(value)

            do_GET = do_POST = handle_any

            def log_message(self, *details):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *details: None
        if certificates:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(certificates / "server.pem")
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(certificates)}://127.0.0.1:{self._server.server_port}"

    def reply(self, request):
        self.requests.append((dict(request.headers), request.body))
        return 200, {}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *details):
        self._server.shutdown()
        self._server.server_close()


class Registry(Receiver):
    """The part of a schema registry's API that serializers use."""

    def __init__(self, certificates=None, password=None):
        super().__init__(certificates)
        self.schemas, self.subjects = [], {}
        self._wanted = password and f"Basic {base64.b64encode(f'me:{password}'.encode()).decode()}"

    def reply(self, request):
        path = request.path.partition("?")[0]
        if self._wanted and request.headers.get("authorization") != self._wanted:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if found := re.fullmatch(r"/subjects/([^/]+)/versions", path):
            schema = {"schemaType": "AVRO", "references": []} | json.loads(request.body)
            self.schemas += [schema] * (schema not in self.schemas)
            self.subjects[found[1]] = schema
            return 200, {"id": self.schemas.index(schema) + 1}
        if found := re.fullmatch(r"/subjects/([^/]+)/versions/1", path):
            return 200, self.subjects[found[1]]
        if (found := re.fullmatch(r"/schemas/ids/(\d+)", path)) and self.schemas[
            int(found[1]) - 1 :
        ]:
            return 200, self.schemas[int(found[1]) - 1]
        return 404, {"error_code": 40403 if found else 404, "message": "Schema not found"}


class PrefixProxy(Receiver):
    """It serves another server under /tags/, and nothing else."""

    def __init__(self, target):
        super().__init__()
        self._client = httpx.Client(base_url=target, trust_env=False)

    def reply(self, request):
        if not request.path.startswith("/tags/"):
            return 404, {}
        path, headers = request.path.removeprefix("/tags"), dict(request.headers)
        got = self._client.request(request.command, path, headers=headers, content=request.body)
        return got.status_code, got.content, got.headers.items()
