"""Sends each argument as a message, after the answer to the last.

Usage: talk.py websocket URL MESSAGE... | talk.py grpc|grpc-gzip TARGET MESSAGE...
On a WebSocket, a "|" parts the fragments of a message.
"""

import asyncio
import os
import queue
import sys
from pathlib import Path


async def over_websocket(url: str, messages: list[str]) -> None:
    from websockets.client import connect
    from websockets.exceptions import ConnectionClosed

    try:
        async with connect(url) as connection:
            await connection.recv()
            for message in messages:
                await connection.send(message.split("|"))
                print("answered", len(await connection.recv()))
    except ConnectionClosed:
        print("cut")


def over_grpc(target: str, messages: list[str], compressed: bool) -> None:
    import grpc  # type: ignore[import]

    roots = grpc.ssl_channel_credentials(Path(os.environ["SSL_CERT_FILE"]).read_bytes())
    channel = grpc.secure_channel(target, roots,
                                  compression=grpc.Compression.Gzip if compressed else None)
    outbox: queue.Queue[bytes | None] = queue.Queue()
    answers = channel.stream_stream("/test.Echo/Chat")(iter(outbox.get, None))
    try:
        for message in messages:
            outbox.put(message.encode())
            print("answered", len(next(answers)))
    except grpc.RpcError:
        print("cut")
    outbox.put(None)


if __name__ == "__main__":
    if sys.argv[1] == "websocket":
        asyncio.run(over_websocket(sys.argv[2], sys.argv[3:]))
    else:
        over_grpc(sys.argv[2], sys.argv[3:], sys.argv[1] == "grpc-gzip")
