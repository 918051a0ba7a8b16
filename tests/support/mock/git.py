"""Routes that serve the bare repositories below $GIT_PROJECT_ROOT through git's own server."""

import os
import subprocess

from exchange import Exchange, route


@route(r".*/(?:info/refs|git-upload-pack|git-receive-pack)")
def smart_http(exchange: Exchange) -> None:
    environment = {
        **os.environ,
        "GIT_HTTP_EXPORT_ALL": "1",
        "REMOTE_USER": "mock",  # or pushes are refused
        "REQUEST_METHOD": exchange.method,
        "PATH_INFO": exchange.path,
        "QUERY_STRING": exchange.target.partition("?")[2],
        "CONTENT_LENGTH": str(exchange.length),
        "CONTENT_TYPE": exchange.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": exchange.headers.get("Content-Encoding", ""),
        "GIT_PROTOCOL": exchange.headers.get("Git-Protocol", ""),
    }
    answer = subprocess.run(["git", "http-backend"], input=exchange.body, env=environment,
                            stdout=subprocess.PIPE, check=False).stdout
    head, _, body = answer.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    exchange.reply(body, int(headers.pop("Status", "200").split()[0]), headers)
