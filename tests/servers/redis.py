"""A real Redis."""

import shutil

import redis

from tests.servers.process import MissingServerError, Server, free_port


class Redis(Server):
    ready_line = "Ready to accept connections"

    def __init__(self, folder, *options):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            raise MissingServerError("install redis-server 7 or later, or valkey-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        fixed = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        super().__init__(folder, [program, *fixed, *map(str, options)])

    def client(self):
        return redis.Redis("127.0.0.1", self.port)
