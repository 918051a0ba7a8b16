"""Routes that serve the files of the folder that DOCUMENTS names."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from exchange import Exchange, route

FOLDER = Path(os.environ["DOCUMENTS"])


@route(r"/documents/([\w.]+)")
def document(exchange: Exchange, name: str) -> None:
    """The query's parameters become the answer's headers."""
    exchange.reply((FOLDER / name).read_bytes(), headers=exchange.query)


@route(r"/slowly/([\w.]+)")
def slowly(exchange: Exchange, name: str) -> None:
    """Sends the first line, and the rest once the file "gate" exists."""
    def pieces() -> Iterator[bytes]:
        first, _, rest = (FOLDER / name).read_bytes().partition(b"\n")
        yield first + b"\n"
        while not (FOLDER / "gate").exists():
            time.sleep(0.02)
        yield rest

    exchange.stream(pieces(), exchange.query)
