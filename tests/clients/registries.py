"""Routes for the mock service: a registry of each kind, with one tiny package.

One mock stands in for every host, so the paths are those of the real services.
"""

import base64
import hashlib
import io
import json
import re
import tarfile
import zipfile
from pathlib import Path

from exchange import Exchange, route


def serve(path: str, content: bytes | str, kind: str = "application/octet-stream") -> None:
    @route(re.escape(path))
    def reply(exchange: Exchange) -> None:
        exchange.reply(content, 200, {"Content-Type": kind})


def download_host(preset: str) -> str:
    """Where a registry keeps its files: the last host of its preset."""
    text = (Path(__file__).parents[2] / "policy" / "presets" / f"{preset}.yaml").read_text()
    return str(re.findall(r"host: (\S+)", text)[-1])


def tarball(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return out.getvalue()


def zipped(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@route(r".*")
def missing(exchange: Exchange) -> None:
    exchange.reply("not found\n", 404)


def add_npm(name: str) -> None:
    manifest = {"name": name, "version": "1.0.0"}
    package = tarball({"package/package.json": json.dumps(manifest),
                       "package/index.js": f"module.exports = '{name} works'\n"})
    path = f"/{name}/-/{name.split('/')[-1]}-1.0.0.tgz"
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(package).digest()).decode()
    serve(path, package)

    @route("(?i)/" + name.replace("/", "%2f"))
    def metadata(exchange: Exchange) -> None:
        dist = {"tarball": f"https://{exchange.headers['Host']}{path}", "integrity": integrity}
        versions = {"1.0.0": {"name": name, "version": "1.0.0", "dist": dist}}
        exchange.reply_json({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions})


def add_pypi() -> None:
    wheel = zipped({
        "tiny.py": "print('tiny works')\n",
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "tiny-1.0.dist-info/RECORD": "",
    })
    digest, name = sha256(wheel), "tiny-1.0-py3-none-any.whl"
    path = f"/packages/{digest[:2]}/{digest[2:4]}/{digest[4:]}/{name}"
    serve(path, wheel)
    link = f"https://{download_host('pypi')}{path}#sha256={digest}"
    serve("/simple/tiny/", f'<!DOCTYPE html><a href="{link}">{name}</a>', "text/html")


def add_go() -> None:
    module = "example.test/tiny"
    manifest = f"module {module}\n"
    serve(f"/{module}/@v/list", "v1.0.0\n")
    serve(f"/{module}/@v/v1.0.0.info", json.dumps({"Version": "v1.0.0"}))
    serve(f"/{module}/@v/v1.0.0.mod", manifest)
    serve(f"/{module}/@v/v1.0.0.zip", zipped({
        f"{module}@v1.0.0/go.mod": manifest,
        f"{module}@v1.0.0/main.go": 'package main\n\nfunc main() { println("tiny works") }\n',
    }))


def add_crates() -> None:
    crate = tarball({
        "tiny-1.0.0/Cargo.toml": '[package]\nname = "tiny"\nversion = "1.0.0"\n',
        "tiny-1.0.0/src/lib.rs": 'pub const TEXT: &str = "tiny works";\n',
    })
    serve("/config.json", json.dumps({"dl": f"https://{download_host('crates')}/crates"}))
    serve("/ti/ny/tiny", json.dumps({"name": "tiny", "vers": "1.0.0", "deps": [], "features": {},
                                     "cksum": sha256(crate), "yanked": False}) + "\n")
    serve("/crates/tiny/1.0.0/download", crate)


def add_apt() -> None:
    """The repository is not signed, so its source needs [trusted=yes]."""
    control = "Package: tiny\nVersion: 1.0\nArchitecture: all\nDescription: tiny\n"
    members = {"debian-binary": b"2.0\n", "control.tar.gz": tarball({"./control": control}),
               "data.tar.gz": tarball({"./message": "tiny works\n"})}
    package = b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode()
        + data + b"\n" * (len(data) % 2) for name, data in members.items())
    path = "pool/main/t/tiny/tiny_1.0_all.deb"
    index = f"{control}Filename: {path}\nSize: {len(package)}\nSHA256: {sha256(package)}\n".encode()
    serve(f"/debian/{path}", package)
    serve("/debian/dists/bookworm/main/binary-all/Packages", index)
    serve("/debian/dists/bookworm/Release",
          "Codename: bookworm\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nArchitectures: all\n"
          f"Components: main\nSHA256:\n {sha256(index)} {len(index)} main/binary-all/Packages\n")


add_npm("tiny")
add_npm("@acme/scoped")
add_pypi()
add_go()
add_crates()
add_apt()
serve("/maven2/test/tiny/1.0/tiny-1.0.pom", "<project>tiny works</project>\n")
serve("/hello", "hello from the service\n", "text/plain")
