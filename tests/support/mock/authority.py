"""A certificate authority for mock services, kept in a folder and driven through openssl."""

import fcntl
import ipaddress
import re
import secrets
import subprocess
from pathlib import Path


class Authority:
    """Makes its root and each leaf once. Any number of processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._issue("ca", [
            "-subj", "/CN=fortrun test authority",
            "-addext", "basicConstraints=critical,CA:TRUE",
            "-addext", "keyUsage=critical,keyCertSign",
        ])

    def leaf(self, name: str) -> tuple[Path, Path]:
        """The certificate and key of a server with this name or address."""
        if not re.fullmatch(r"[A-Za-z0-9*.:_-]+", name):
            raise ValueError(f"not a host name: {name!r}")
        return self._issue(f"leaf-{name}", [
            "-subj", "/CN=fortrun test service",
            "-CA", str(self.folder / "ca.pem"), "-CAkey", str(self.folder / "ca.key"),
            "-set_serial", str(secrets.randbits(63)),
            "-addext", f"subjectAltName={alternative_name(name)}",
            "-addext", "extendedKeyUsage=serverAuth",
            "-addext", "authorityKeyIdentifier=keyid",
        ])

    def _issue(self, stem: str, options: list[str]) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{stem}.pem", self.folder / f"{stem}.key"
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not certificate.exists():
                subprocess.run([
                    "openssl", "req", "-config", "/dev/null", "-x509", "-days", "2", "-noenc",
                    "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-addext", "subjectKeyIdentifier=hash",
                    "-keyout", str(key), "-out", str(certificate), *options,
                ], check=True, capture_output=True)
        return certificate, key


def alternative_name(name: str) -> str:
    try:
        return f"IP:{ipaddress.ip_address(name)}"
    except ValueError:
        return f"DNS:{name}"
