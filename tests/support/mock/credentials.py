"""Routes that check each kind of credential, issue tokens, and leak what they were sent.

What they expect is in files of $MOCK_SECRETS, read for each request.
"""

import base64
import gzip
import hashlib
import hmac
import json
import os
import re
import secrets
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

from exchange import Exchange, route

FOLDER = Path(os.environ["MOCK_SECRETS"])
ISSUED: set[str] = set()
REFRESHING = threading.Lock()


def expected(name: str, default: str = "") -> str:
    path = FOLDER / name
    return path.read_text().rstrip("\n") if path.exists() else default


def judge(exchange: Exchange, is_right: bool) -> None:
    exchange.reply("welcome\n" if is_right else "refused\n", 200 if is_right else 401)


def after_scheme(exchange: Exchange, scheme: str) -> str:
    found, _, value = ", ".join(exchange.headers.get_all("Authorization", [])).partition(" ")
    return value if found == scheme else ""


def basic_pair(exchange: Exchange) -> list[str]:
    return base64.b64decode(after_scheme(exchange, "Basic")).decode().split(":", 1)


def issue() -> str:
    token = "issued-" + secrets.token_urlsafe(16)
    ISSUED.add(token)
    return token


@route(r"/bearer")
def bearer(exchange: Exchange) -> None:
    judge(exchange, after_scheme(exchange, "Bearer") == expected("secret"))


@route(r"/basic/(\w+)")
def basic(exchange: Exchange, user: str) -> None:
    judge(exchange, basic_pair(exchange) == [user, expected("secret")])


@route(r"/header/([\w-]+)")
def header(exchange: Exchange, name: str) -> None:
    judge(exchange, exchange.headers.get_all(name) == ["Key " + expected("secret")])


@route(r"/query/(\w+)")
def query(exchange: Exchange, name: str) -> None:
    pairs = parse_qsl(exchange.target.partition("?")[2])
    judge(exchange, [value for key, value in pairs if key == name] == [expected("secret")])


@route(r"/issued")
def issued(exchange: Exchange) -> None:
    judge(exchange, after_scheme(exchange, "Bearer") in ISSUED)


@route(r"/acme/app.git/info/refs")
def git_refs(exchange: Exchange) -> None:
    pair = basic_pair(exchange)
    judge(exchange, pair[0] == "x-access-token" and pair[1] in ISSUED)


@route(r"/revoke")
def revoke(exchange: Exchange) -> None:
    ISSUED.clear()
    exchange.reply()


@route(r"/token")
def oauth2_token(exchange: Exchange) -> None:
    """Each refresh token works once."""
    form = dict(parse_qsl(exchange.body.decode()))
    client = [unquote_plus(half) for half in basic_pair(exchange) if half]
    answer: dict[str, object] = {"token_type": "Bearer", "expires_in": int(expected("life", "600"))}
    if (client or [form.get("client_id", ""), form.get("client_secret", "")]) != [
            "the client", expected("secret")]:
        return exchange.reply_json({"error": "invalid_client"}, 401)
    if form["grant_type"] == "refresh_token":
        with REFRESHING:
            if form["refresh_token"] != expected("refresh"):
                return exchange.reply_json({"error": "invalid_grant"}, 400)
            (FOLDER / "refresh").write_text(secrets.token_urlsafe(16))
            answer["refresh_token"] = expected("refresh")
        time.sleep(0.2)  # so that tasks which do not take turns overlap
    answer["access_token"] = issue()
    exchange.reply_json(answer)


@route(r"/api/v3/app/installations/42/access_tokens")
def github_token(exchange: Exchange) -> None:
    signed, _, signature = after_scheme(exchange, "Bearer").rpartition(".")
    head, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in signed.split("."))
    (FOLDER / "signature").write_bytes(base64.urlsafe_b64decode(signature + "=="))
    check = subprocess.run(["openssl", "dgst", "-sha256", "-verify", "app.pub", "-signature",
                            "signature"], input=signed.encode(), cwd=FOLDER, capture_output=True)
    now = time.time()
    if (check.returncode or head["alg"] != "RS256" or claims["iss"] != 7
            or not claims["iat"] <= now < claims["exp"] <= now + 600):
        return judge(exchange, False)
    expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now + 3600))
    exchange.reply_json({"token": issue(), "expires_at": expiry}, 201)


def canonical_request(exchange: Exchange, service: str, names: str) -> str:
    pairs = parse_qsl(exchange.target.partition("?")[2], keep_blank_values=True)
    encoded = sorted((quote(key, safe=""), quote(value, safe="")) for key, value in pairs)
    return "\n".join([
        exchange.method,
        quote(unquote(exchange.path) if service == "s3" else exchange.path),
        "&".join(map("=".join, encoded)),
        "".join(f"{name}:{' '.join(exchange.headers[name].split())}\n"
                for name in names.split(";")),
        names,
        exchange.headers["X-Amz-Content-Sha256"] if service == "s3" else exchange.sha256,
    ])


@route(r"/aws/(\w+).*")
def aws(exchange: Exchange, service: str) -> None:
    stamp = exchange.headers["X-Amz-Date"]
    scope = [stamp[:8], "eu-west-1", service, "aws4_request"]
    names = ";".join(sorted(name.lower() for name in exchange.headers
                            if re.fullmatch("host|content-type|x-amz-.*", name.lower())))
    digest = hashlib.sha256(canonical_request(exchange, service, names).encode()).hexdigest()
    key = ("AWS4" + expected("secret")).encode()
    for text in [*scope, f"AWS4-HMAC-SHA256\n{stamp}\n{'/'.join(scope)}\n{digest}"]:
        key = hmac.digest(key, text.encode(), "sha256")
    judge(exchange,
          after_scheme(exchange, "AWS4-HMAC-SHA256") ==
          f"Credential=THEKEYID/{'/'.join(scope)}, SignedHeaders={names}, Signature={key.hex()}"
          and exchange.headers["X-Amz-Security-Token"] == "the-session-token"
          and exchange.headers["X-Amz-Content-Sha256"] in (None, "UNSIGNED-PAYLOAD",
                                                           exchange.sha256))


def wait_for_gate() -> None:
    while not (FOLDER / "gate").exists():
        time.sleep(0.02)


@route(r"/leak/(\w+)")
def leak(exchange: Exchange, how: str) -> None:
    """Shows the expected secret, whatever the request had."""
    secret = expected("secret")
    data = secret.encode()

    def pausing() -> Iterator[bytes]:
        yield b"no line end, and " + data[:2]
        wait_for_gate()
        yield data[2:] + b"."

    if how == "encoded":
        exchange.reply("\n".join([
            secret, quote(secret, safe=""), data.hex(), json.dumps(secret).replace("/", "\\/"),
            *(base64.b64encode(b"-" * shift + data).decode() for shift in range(3))]))
    elif how == "head":
        exchange.handler.wfile.write(
            b"HTTP/1.1 200 %b\r\nX-Seen: %b\r\nSet-Cookie: session=1\r\nTransfer-Encoding: chunked"
            b"\r\n\r\n0\r\nX-Late: %b\r\n\r\n" % (data, data, data))
    elif how == "split":
        exchange.stream(bytes([byte]) for byte in b"<" + data + b">")
    elif how == "pausing":
        exchange.stream(pausing())
    elif how == "range":
        whole = b"." * 1000 + data + b"." * 1000
        first, last = map(int, re.findall(r"\d+", exchange.headers["Range"]))
        exchange.reply(whole[first:last + 1], 206,
                       {"Content-Range": f"bytes {first}-{last}/{len(whole)}"})
    else:
        exchange.reply(gzip.compress(data), headers={"Content-Encoding": how})
