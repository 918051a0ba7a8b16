"""The routes that every mock service has."""

import time
from collections.abc import Iterator
from pathlib import Path

from exchange import Exchange, route


@route(r".*")
def anything(exchange: Exchange) -> None:
    exchange.reply(f"served {exchange.method} {exchange.path}\n")


@route(r"/echo(?:/.*)?")
def echo(exchange: Exchange) -> None:
    exchange.reply_json(exchange.describe())


@route(r"/status/(\d+)")
def status(exchange: Exchange, code: str) -> None:
    exchange.reply("", int(code))


@route(r"/redirect")
def redirect(exchange: Exchange) -> None:
    exchange.reply("", 302, {"Location": exchange.query["to"]})


@route(r"/bytes/(\d+)")
def many_bytes(exchange: Exchange, count: str) -> None:
    block = b"x" * (1 << 16)
    exchange.send_head(200, {"Content-Length": count})
    if exchange.method != "HEAD":
        for left in range(int(count), 0, -len(block)):
            exchange.handler.wfile.write(block[:left])


@route(r"/events/(\d+)")
def events(exchange: Exchange, count: str) -> None:
    """With ?gate=FILE, all events but the first wait until the test has made that file."""
    def pieces() -> Iterator[bytes]:
        for number in range(int(count)):
            yield b"data: %d\n\n" % number
            while "gate" in exchange.query and not Path(exchange.query["gate"]).exists():
                time.sleep(0.01)

    exchange.stream(pieces(), {"Content-Type": "text/event-stream"})


@route(r"/cut")
def cut(exchange: Exchange) -> None:
    def pieces() -> Iterator[bytes]:
        yield b"the first half\n"
        raise ConnectionError("cut on purpose")

    exchange.stream(pieces())


@route(r"/silent")
def silent(exchange: Exchange) -> None:
    exchange.handler.rfile.read()
