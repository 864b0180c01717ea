"""A proxy in front of Redis that can lose the reply to a write which Redis has carried out.

Like a hosted service's address, it leads new connections to whichever `port` it is given.
"""

import contextlib
import socket
import threading


class LossyProxy:
    def __init__(self, port):
        self.port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self.to_lose = self.lost = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        losing = threading.Event()

        def requests(server):
            with contextlib.suppress(OSError):
                while data := client.recv(1 << 16):
                    if self.to_lose > 0 and b"EVALSHA" in data[:32] and b'"expect"' in data:
                        self.to_lose -= 1
                        losing.set()
                    server.sendall(data)
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)

        with contextlib.suppress(OSError), client:
            server = socket.create_connection(("127.0.0.1", self.port))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=requests, args=(server,), daemon=True).start()
            with server, contextlib.suppress(OSError):
                while (data := server.recv(1 << 16)) and not losing.is_set():
                    client.sendall(data)
            self.lost += losing.is_set()
            client.shutdown(socket.SHUT_RDWR)  # closing would not wake the thread that reads it
