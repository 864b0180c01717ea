"""A throw-away authority, and the certificates that it signs."""

import shutil
import subprocess

from tests.servers.process import MissingServerError


def make_certificates(folder):
    """Writes ca.crt, and a .crt, a .key and a .pem with both for `server` and for `client`."""
    if not shutil.which("openssl"):
        raise MissingServerError("install openssl")

    def make(name, *options):
        key = ["-newkey", "rsa:2048", "-nodes", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
        command = ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", *key, *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        parts = [(folder / f"{name}.{suffix}").read_text() for suffix in ("key", "crt")]
        (folder / f"{name}.pem").write_text("".join(parts))

    make("ca", "-addext", "keyUsage=critical,keyCertSign")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    for name in ("server", "client"):
        make(name, "-CA", "ca.crt", "-CAkey", "ca.key", *leaf)
    return folder
