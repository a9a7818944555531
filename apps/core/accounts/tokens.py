"""How a token is checked."""

from typing import Any

from knox.auth import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

# A token starts with this if it may only read. Its stored hash covers the prefix too.
READ_ONLY = "read_"


class Authentication(TokenAuthentication):
    def authenticate(self, request: Request) -> Any:
        found = super().authenticate(request)
        is_read_only = found and found[1].token_key.startswith(READ_ONLY)
        if is_read_only and request.method not in SAFE_METHODS:
            raise PermissionDenied("This token may only read.")
        return found

    def authenticate_credentials(self, token: bytes) -> Any:
        # knox would fail on bytes that are not text.
        if not token.replace(b"_", b"").isalnum():
            raise AuthenticationFailed("Invalid token.")
        return super().authenticate_credentials(token)
