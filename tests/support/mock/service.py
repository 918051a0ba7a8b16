"""A mock HTTPS service on loopback that records each request before it answers."""

import argparse
import functools
import itertools
import json
import runpy
import socket
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from authority import Authority
from exchange import Exchange, dispatch


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Service"

    def handle(self) -> None:
        self.number = next(self.server.connections)
        try:
            if isinstance(self.connection, ssl.SSLSocket):
                self.connection.do_handshake()
            super().handle()
        except OSError:
            pass  # Peers that hang up or distrust us are what many tests are about.

    def serve(self) -> None:
        exchange = Exchange(self)
        self.server.record({**exchange.describe(), "connection": self.number})
        dispatch(exchange)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = serve

    def log_message(self, format: str, *args: object) -> None:
        pass


class Service(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, options: argparse.Namespace) -> None:
        self.address_family = socket.AF_INET6 if options.ipv6 else socket.AF_INET
        super().__init__(("::1" if options.ipv6 else "127.0.0.1", 0), Handler)
        self.connections = itertools.count(1)
        self.log = open(options.record, "a", buffering=1)
        self.log_lock = threading.Lock()
        authority = Authority(options.authority)
        if not options.plain:
            self.socket = tls_context(authority, options.name).wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False)

    def record(self, request: dict[str, object]) -> None:
        with self.log_lock:
            self.log.write(json.dumps(request) + "\n")


def tls_context(authority: Authority, only_name: str | None) -> ssl.SSLContext:
    """Presents a certificate for `only_name`, or else for whichever name the client asks for."""
    @functools.cache
    def context_for(name: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*authority.leaf(name))
        return context

    def choose(connection: ssl.SSLObject, name: str | None, _: ssl.SSLContext) -> None:
        connection.context = context_for(only_name or name or "127.0.0.1")

    first = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    first.sni_callback = choose
    return first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authority", type=Path, required=True, help="the CA's folder")
    parser.add_argument("--record", type=Path, required=True, help="gets a JSON line a request")
    parser.add_argument("--port-file", type=Path, required=True, help="gets the port, when ready")
    parser.add_argument("--routes", action="append", default=[], help="a file of more routes")
    parser.add_argument("--name", help="always present a certificate for this name")
    parser.add_argument("--plain", action="store_true", help="speak HTTP without TLS")
    parser.add_argument("--ipv6", action="store_true", help="listen on ::1")
    options = parser.parse_args()

    for path in [str(Path(__file__).with_name("routes.py")), *options.routes]:
        runpy.run_path(path)
    with Service(options) as service:
        options.port_file.write_text(str(service.server_address[1]))
        service.serve_forever()


if __name__ == "__main__":
    main()
