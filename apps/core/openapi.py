from drf_spectacular.contrib.knox_auth_token import KnoxTokenScheme
from drf_spectacular.openapi import AutoSchema


class TokenScheme(KnoxTokenScheme):
    target_class = "apps.core.accounts.tokens.Authentication"


class Schema(AutoSchema):
    """Names and groups operations by their paths, since their views are made from declarations."""

    def _words(self) -> list[str]:
        return self.path.strip("/").split("/")[2:]

    def get_operation_id(self) -> str:
        words = [word.strip("{}") for word in self._words()]
        return "_".join([self.method.lower(), *(words[2:] or words)]).replace("-", "_")

    def get_tags(self) -> list[str]:
        words = self._words()
        return [words[2] if len(words) > 2 else "studies"]
