"""A service that is not HTTP: it speaks first, and when the client has finished, gives a digest.

With the argument "silent" it accepts connections and says nothing.
"""

import hashlib
import socket

import peer


def handle(client: socket.socket, number: int) -> None:
    peer.record(connection=number)
    if "silent" not in peer.ARGUMENTS:
        client.sendall(b"hello\n")
    digest = hashlib.sha256()
    while data := client.recv(65536):
        digest.update(data)
    client.sendall(digest.hexdigest().encode() + b"\n")


peer.serve(handle)
