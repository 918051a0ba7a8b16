"""One HTTP/1.1 request to a mock service, its answer, and the table of routes."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

KEPT_BODY_BYTES = 64 << 20
RECORDED_BODY_BYTES = 64 << 10


class Exchange:
    """A request that has been read whole. `handler.rfile` and `.wfile` are the connection."""

    def __init__(self, handler: BaseHTTPRequestHandler) -> None:
        self.handler = handler
        self.method = handler.command
        self.target = handler.requestline.split()[1]
        self.headers = handler.headers
        self.path = self.target.partition("?")[0]
        self.query = dict(parse_qsl(urlsplit(self.target).query))
        self.length = 0
        digest, kept = hashlib.sha256(), bytearray()
        for piece in self._body_pieces():
            digest.update(piece)
            self.length += len(piece)
            if len(kept) < KEPT_BODY_BYTES:
                kept += piece
        self.body, self.sha256 = bytes(kept), digest.hexdigest()

    def _read(self, length: int) -> Iterator[bytes]:
        while length > 0:
            piece = self.handler.rfile.read(min(length, 1 << 16))
            if not piece:
                raise ConnectionError("the body was cut short")
            length -= len(piece)
            yield piece

    def _body_pieces(self) -> Iterator[bytes]:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            yield from self._read(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self._line().partition(b";")[0], 16):
            yield from self._read(size)
            self._line()
        while self._line().strip():
            pass

    def _line(self) -> bytes:
        line = self.handler.rfile.readline()
        if not line:
            raise ConnectionError("the body was cut short")
        return line

    def describe(self) -> dict[str, object]:
        """What is recorded. Header names are in lower case, and repeated ones are joined."""
        return {
            "method": self.method,
            "target": self.target,
            "path": self.path,
            "query": self.query,
            "headers": {name.lower(): ", ".join(self.headers.get_all(name, []))
                        for name in self.headers},
            "body": self.body[:RECORDED_BODY_BYTES].decode(errors="replace"),
            "length": self.length,
            "sha256": self.sha256,
        }

    def send_head(self, status: int, headers: Mapping[str, str]) -> None:
        self.handler.send_response(status)
        for name, value in headers.items():
            self.handler.send_header(name, value)
        self.handler.end_headers()

    def reply(self, body: bytes | str = b"", status: int = 200,
              headers: Mapping[str, str] | None = None) -> None:
        data = body.encode() if isinstance(body, str) else body
        self.send_head(status, {"Content-Type": "text/plain", "Content-Length": str(len(data)),
                                **(headers or {})})
        if self.method != "HEAD":
            self.handler.wfile.write(data)

    def reply_json(self, value: object, status: int = 200) -> None:
        self.reply(json.dumps(value) + "\n", status, {"Content-Type": "application/json"})

    def stream(self, pieces: Iterable[bytes], headers: Mapping[str, str] | None = None) -> None:
        """A chunked answer. If `pieces` raises ConnectionError, the answer is cut."""
        self.send_head(200, {"Transfer-Encoding": "chunked", **(headers or {})})
        if self.method == "HEAD":
            return
        for piece in filter(None, pieces):
            self.handler.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.handler.wfile.write(b"0\r\n\r\n")


Route = Callable[..., None]
ROUTES: list[tuple[re.Pattern[str], Route]] = []


def route(pattern: str) -> Callable[[Route], Route]:
    """Serves the paths that match. The function gets the exchange, then the pattern's groups.

    A later route wins over an earlier one.
    """
    def register(function: Route) -> Route:
        ROUTES.insert(0, (re.compile(pattern), function))
        return function
    return register


def dispatch(exchange: Exchange) -> None:
    for pattern, function in ROUTES:
        if match := pattern.fullmatch(exchange.path):
            function(exchange, *match.groups())
            return
