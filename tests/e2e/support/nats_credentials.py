"""An operator, an account and a user for nats-server, signed with openssl."""

import base64
import binascii
import json
import subprocess

# The first five bits of a key spell its first letter in base 32: S, O, A or U.
SEED = 18 << 3
KINDS = {"operator": 14 << 3, "account": 0, "user": 20 << 3}
UNLIMITED = {"subs": -1, "data": -1, "payload": -1}


def _nkey(raw):
    checksum = binascii.crc_hqx(raw, 0).to_bytes(2, "little")
    return base64.b32encode(raw + checksum).decode().rstrip("=")


def _base64(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def _openssl(*arguments):
    return subprocess.check_output(["openssl", *arguments])


class _Key:
    def __init__(self, folder, kind):
        self._kind = kind
        self._path = folder / f"{kind}.pem"
        self._path.write_bytes(_openssl("genpkey", "-algorithm", "ed25519"))
        as_der = ["pkey", "-in", self._path, "-outform", "DER"]
        prefix = KINDS[kind]
        self.public = _nkey(bytes([prefix]) + _openssl(*as_der, "-pubout")[-32:])
        self.seed = _nkey(bytes([SEED | prefix >> 5, (prefix & 31) << 3]) + _openssl(*as_der)[-32:])

    def vouch_for(self, other, **facts):
        nats = {"type": other._kind, "version": 2, **facts}
        claims = {"jti": other._kind, "iat": 1, "iss": self.public, "sub": other.public}
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"}, {**claims, "nats": nats}]
        message = self._path.with_suffix(".message")
        message.write_text(".".join(_base64(json.dumps(part).encode()) for part in parts))
        signature = _openssl("pkeyutl", "-sign", "-rawin", "-inkey", self._path, "-in", message)
        return f"{message.read_text()}.{_base64(signature)}"


def issue(folder, may_publish, may_subscribe):
    """Returns the paths of a server's configuration and of its one user's .creds file."""
    operator, account, user = (_Key(folder, kind) for kind in KINDS)
    (folder / "system").mkdir()
    system = _Key(folder / "system", "account")
    storage = {"disk_storage": -1, "mem_storage": -1, "streams": -1, "consumer": -1}
    limits = {**UNLIMITED, **storage, "conn": -1}
    accounts = {
        account.public: operator.vouch_for(account, limits=limits),
        system.public: operator.vouch_for(system),
    }
    settings = {
        "operator": operator.vouch_for(operator),
        "system_account": system.public,
        "resolver": "MEMORY",
        "resolver_preload": accounts,
    }
    (folder / "server.conf").write_text(json.dumps(settings, indent=1))
    token = account.vouch_for(
        user, pub={"allow": may_publish}, sub={"allow": may_subscribe}, **UNLIMITED
    )
    blocks = [
        f"-----BEGIN {name}-----\n{text}\n------END {name}------\n"
        for name, text in [("NATS USER JWT", token), ("USER NKEY SEED", user.seed)]
    ]
    (folder / "user.creds").write_text("\n".join(blocks))
    return folder / "server.conf", folder / "user.creds"
