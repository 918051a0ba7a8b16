"""A WebSocket service that greets, and then repeats each message."""

import asyncio
from typing import Any

from websockets.server import serve

import peer


async def repeat(connection: Any) -> None:
    peer.record(headers={name.lower(): value
                         for name, value in connection.request_headers.raw_items()})
    await connection.send("hello")
    async for message in connection:
        await connection.send(message)


async def main() -> None:
    async with serve(repeat, "127.0.0.1", 0, ssl=peer.tls_context(), max_size=None) as server:
        peer.ready(next(iter(server.sockets)).getsockname()[1])
        await asyncio.Future()


asyncio.run(main())
