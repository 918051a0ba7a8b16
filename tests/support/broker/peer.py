"""What the servers in this folder share. Each is started as: SCRIPT STEM AUTHORITY [ARGUMENT...].

It writes its port to STEM.port when it is ready, and what it sees to STEM.jsonl.
"""

import json
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from authority import Authority

STEM = sys.argv[1]
ARGUMENTS = sys.argv[3:]


def record(**facts: object) -> None:
    with open(f"{STEM}.jsonl", "a") as log:
        log.write(json.dumps(facts) + "\n")


def ready(port: int) -> None:
    Path(f"{STEM}.jsonl").touch()
    Path(f"{STEM}.port").write_text(str(port))


def leaf(name: str = "api.example.test") -> tuple[Path, Path]:
    return Authority(Path(sys.argv[2])).leaf(name)


def tls_context(name: str = "api.example.test") -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*leaf(name))
    return context


def serve(handle: Callable[[socket.socket, int], None]) -> None:
    """Calls `handle` in a thread for each connection, with that connection's number."""
    def run(connection: socket.socket, number: int) -> None:
        with connection:
            try:
                handle(connection, number)
            except OSError as error:
                record(connection=number, error=type(error).__name__)

    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    ready(listener.getsockname()[1])
    for number in range(1, sys.maxsize):
        threading.Thread(target=run, args=(listener.accept()[0], number), daemon=True).start()
