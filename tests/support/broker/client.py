"""Clients that curl cannot stand in for. Usage: client.py ACTION [ARGUMENT...]"""

import asyncio
import collections
import hashlib
import os
import queue
import resource
import socket
import ssl
import struct
import subprocess
import sys
from pathlib import Path


def call_grpc(target: str) -> None:
    import grpc  # type: ignore[import]

    roots = grpc.ssl_channel_credentials(Path(os.environ["SSL_CERT_FILE"]).read_bytes())
    channel = (grpc.insecure_channel(target) if target.endswith(":80")
               else grpc.secure_channel(target, roots))
    answer, call = channel.unary_unary("/test.Echo/Shout").with_call(b"a" * 1000000)
    print("unary", answer == b"A" * 1000000, dict(call.trailing_metadata()))
    # Each message is sent only after the answer to the last, so neither direction can be buffered.
    outbox: queue.Queue[bytes | None] = queue.Queue()
    answers = channel.stream_stream("/test.Echo/Chat")(iter(outbox.get, None))
    for word in (b"one", b"two"):
        outbox.put(word)
        print("chat", next(answers).decode())
    outbox.put(None)
    print("chat", list(answers), answers.code().name)
    for method in ("/test.Echo/Fail", "/private/Call"):
        try:
            channel.unary_unary(method)(b"")
        except grpc.RpcError as error:
            print(error.code().name, error.details())


def call_websocket(url: str) -> None:
    from websockets.client import connect

    async def talk() -> None:
        async with connect(url, max_size=None) as connection:
            print(await connection.recv())
            for message in (b"short", os.urandom(3000000)):
                await connection.send(message)
                print(len(message), await connection.recv() == message)
        print("closed", connection.close_code)

    asyncio.run(talk())


def call_tcp(host: str, port: str, tunnel: str = "") -> None:
    """Reads a greeting, sends a megabyte, closes its own half and checks the digest that comes."""
    data = os.urandom(1000000)
    with socket.create_connection((host, int(port))) as connection:
        lines = connection.makefile("rb")
        if tunnel:
            connection.sendall(f"CONNECT {tunnel} HTTP/1.1\r\nHost: {tunnel}\r\n\r\n".encode())
            while lines.readline().strip():
                pass
        print(lines.readline().decode().strip())
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        print(lines.read().decode().strip() == hashlib.sha256(data).hexdigest())


def say(host: str, port: str, text: str) -> None:
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(text.encode())
        print(connection.makefile().read())


def call_strictly(host: str, tunnel: str = "") -> None:
    """TLS with RFC 5280's strict checks. A tunnel's CONNECT leaves in one piece with the hello."""
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.hostname_checks_common_name = False
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = context.wrap_bio(incoming, outgoing, server_hostname=host)
    if tunnel:
        outgoing.write(f"CONNECT {tunnel} HTTP/1.0\r\n\r\n".encode())
    with socket.create_connection(("fort", 443)) as connection:
        while True:
            try:
                tls.do_handshake()
                break
            except ssl.SSLWantReadError:
                connection.sendall(outgoing.read())
                data = connection.recv(65536) or sys.exit("closed")
                incoming.write(data.partition(b"\r\n\r\n")[2] if data[:4] == b"HTTP" else data)
        connection.sendall(outgoing.read())
    print((tls.getpeercert() or {})["subjectAltName"])


def ask(transport: str, kind: str, *names: str) -> None:
    """Prints the code of each DNS answer, and its address if it has one."""
    server = socket.socket(type=socket.SOCK_STREAM if transport == "tcp" else socket.SOCK_DGRAM)
    server.connect((socket.gethostbyname("fort").rpartition(".")[0] + ".1", 53))
    for name in names:
        labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
        header = struct.pack("!6H", 7, 0x100, 1, 0, 0, 0)
        query = header + labels + struct.pack("!BHH", 0, int(kind), 1)
        prefix = struct.pack("!H", len(query)) if transport == "tcp" else b""
        server.send(prefix + query)
        answer = server.recv(1024)[len(prefix):]
        print(answer[3] & 15, socket.inet_ntoa(answer[-4:]) if answer[7] else "none")


def crowd(path: str, count: str, text: str, *command: str) -> None:
    """Opens connections that each send `text`, runs a command, and counts the answers so far."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    connections = [socket.socket(socket.AF_UNIX) for _ in range(int(count))]
    for connection in connections:
        connection.connect(path)
        connection.sendall(text.encode())
    subprocess.run(command, check=True)
    answers: collections.Counter[str] = collections.Counter()
    for connection in connections:
        try:
            answers[connection.recv(1024, socket.MSG_DONTWAIT).decode().split("\r\n")[0]] += 1
        except BlockingIOError:
            answers["waiting"] += 1
    for answer, times in answers.items():
        print(times, answer)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
