"""A slow warehouse service on loopback, for lookup.sql. Its argument is the port (default 8765)."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STOCK = {"/MUG-350": {"Leeds": 12, "Lyon": 3}, "/KETTLE-1L": {"Lyon": 7}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.02)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(STOCK.get(self.path, {})).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 256


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), Handler)
    print(f"Listening on port {server.server_port}", flush=True)
    server.serve_forever()
