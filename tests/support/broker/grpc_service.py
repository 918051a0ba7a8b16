"""A gRPC service whose messages are plain bytes. With the argument "plain" it has no TLS."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc  # type: ignore[import]

import peer


def shout(request: bytes, context: Any) -> bytes:
    peer.record(metadata=dict(context.invocation_metadata()))
    context.set_trailing_metadata([("x-cost", "3")])
    return request.upper()


def chat(requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
    return (request.upper() for request in requests)


def fail(request: bytes, context: Any) -> None:
    context.abort(grpc.StatusCode.NOT_FOUND, "no such thing")


server = grpc.server(ThreadPoolExecutor(4))
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test.Echo", {
    "Shout": grpc.unary_unary_rpc_method_handler(shout),
    "Chat": grpc.stream_stream_rpc_method_handler(chat),
    "Fail": grpc.unary_unary_rpc_method_handler(fail),
})])
certificate, key = peer.leaf()
credentials = grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
port = (server.add_insecure_port("127.0.0.1:0") if "plain" in peer.ARGUMENTS
        else server.add_secure_port("127.0.0.1:0", credentials))
server.start()
peer.ready(port)
server.wait_for_termination()
