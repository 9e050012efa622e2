"""The secret links and the certificate. They outlast a restart, and stay out of the corpus."""

import hashlib
import json
import secrets
import ssl
from collections.abc import Callable
from pathlib import Path

import trustme

from callbench.core.errors import InputError
from callbench.core.files import replacing, safe_name

ROLES = ("a", "b", "operator")


def keys(folder: Path) -> dict[str, str]:
    """Each role's secret."""

    def draw() -> str:
        return json.dumps({role: secrets.token_urlsafe(16) for role in ROLES})

    return dict(json.loads(_kept(folder / "keys.json", draw).read_text()))


def own_certificate(folder: Path, host: str) -> Path:
    """A key and a certificate for `host`, from an authority whose own key is thrown away."""

    def issue() -> str:
        leaf = trustme.CA(organization_name="callbench").issue_cert(host, common_name=host)
        return leaf.private_key_and_cert_chain_pem.bytes().decode()

    return _kept(folder / f"{safe_name(host)}.pem", issue)


def tls(pem: Path) -> tuple[ssl.SSLContext, str]:
    """The server's side of TLS, and the SHA-256 that browsers show for its certificate."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    text = pem.read_text(errors="replace")
    try:
        context.load_cert_chain(pem)
    except ssl.SSLError:
        raise InputError(f"{pem}: must hold a private key and its certificate as PEM.") from None
    first = text[text.index(ssl.PEM_HEADER) : text.index(ssl.PEM_FOOTER)] + ssl.PEM_FOOTER
    return context, hashlib.sha256(ssl.PEM_cert_to_DER_cert(first)).hexdigest()


def _kept(path: Path, make: Callable[[], str]) -> Path:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path, durable=True) as scratch:
            scratch.touch()
            scratch.chmod(0o600)
            scratch.write_text(make())
    return path
