"""An authenticator app, written from RFC 6238."""

import base64
import hmac
import time

# The key of everyone in tests/world.py: the one in the RFC's examples.
KEY = base64.b32encode(b"12345678901234567890").decode()


def code(key=KEY, at=None):
    step = int(time.time() if at is None else at) // 30
    digest = hmac.digest(base64.b32decode(key), step.to_bytes(8), "sha1")
    start = digest[-1] % 16
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06d}"
