"""A gRPC service and its client, with plain bytes as messages.

greeter.py serve CERTIFICATE KEY PORT_FILE
greeter.py call HOST METHOD
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc  # type: ignore[import]


def greet(names: Iterator[bytes], context: Any) -> Iterator[bytes]:
    context.set_trailing_metadata([("farewell", "from the trailers")])
    for name in names:
        yield b"hello " + name


def serve(certificate: str, key: str, port_file: str) -> None:
    server = grpc.server(ThreadPoolExecutor(), [grpc.method_handlers_generic_handler(
        "test.Greeter", {"Greet": grpc.stream_stream_rpc_method_handler(greet)})])
    pair = (Path(key).read_bytes(), Path(certificate).read_bytes())
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    server.start()
    Path(port_file).write_text(str(port))
    server.wait_for_termination()


def call(host: str, method: str) -> None:
    with grpc.secure_channel(host, grpc.ssl_channel_credentials()) as channel:
        answers = channel.stream_stream(f"/test.Greeter/{method}")(iter([b"one", b"two"]))
        try:
            for answer in answers:
                print(answer.decode())
            print(dict(answers.trailing_metadata())["farewell"])
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if sys.argv[1] == "serve":
    serve(*sys.argv[2:])
else:
    call(*sys.argv[2:])
