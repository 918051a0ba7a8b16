"""A proxy that leads every CONNECT to one loopback port. Arguments: PORT [tls]."""

import select
import socket

import peer


def handle(client: socket.socket, number: int) -> None:
    if "tls" in peer.ARGUMENTS:
        client = peer.tls_context("127.0.0.1").wrap_socket(client, server_side=True)
    head = client.recv(65536).decode()
    peer.record(head=head.split("\r\n"), connection=number)
    if "forbidden." in head:
        client.sendall(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")
        return
    with socket.create_connection(("127.0.0.1", int(peer.ARGUMENTS[0]))) as service:
        client.sendall(b"HTTP/1.0 200 Connection established\r\n\r\n")
        while True:
            for source in select.select([client, service], [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                (service if source is client else client).sendall(data)


peer.serve(handle)
