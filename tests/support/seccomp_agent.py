"""A caller's seccomp agent: takes one listener, saves the state that came with it, and answers each
notification with EXDEV. Arguments: the socket's path, and the file for the state."""

import errno
import fcntl
import socket
import struct
import sys
from pathlib import Path

NOTIF_RECV, NOTIF_SEND = 0xC0502100, 0xC0182101

with socket.socket(socket.AF_UNIX) as server:
    server.bind(sys.argv[1])
    server.listen()
    state, listeners, _, _ = socket.recv_fds(server.accept()[0], 1 << 16, 1)
Path(sys.argv[2]).write_bytes(state)
while True:
    request = fcntl.ioctl(listeners[0], NOTIF_RECV, bytes(80))
    fcntl.ioctl(listeners[0], NOTIF_SEND, request[:8] + struct.pack("qiI", 0, -errno.EXDEV, 0))
