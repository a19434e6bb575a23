"""A patient client of the service."""

import os
import time
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
import msgspec

from millsight.errors import InputError
from millsight.live.guard import TOKEN_VARIABLE, is_loopback

_PATIENCE = 60.0  # seconds


class Client:
    """`model` is the name in an address such as ``http://127.0.0.1:8000/models/furnace``, or empty."""

    def __init__(self, url: str) -> None:
        headers = {"Content-Type": "application/json"}
        if token := os.environ.get(TOKEN_VARIABLE, "").strip():
            headers["Authorization"] = f"Bearer {token}"
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
            root, _, rest = parts.path.partition("/models")
            self.address, self.model = f"{parts.scheme}://{parts.netloc}{root}", unquote(rest.strip("/").split("/")[0])
            encoded = {name.encode(): value.encode() for name, value in headers.items()}
            proxied = not is_loopback(parts.hostname)
            self._http = httpx.Client(base_url=self.address, headers=encoded, timeout=_PATIENCE, trust_env=proxied)
        except (ValueError, httpx.InvalidURL):
            raise InputError(f"--to takes an address such as http://127.0.0.1:8000/models/NAME, not {url!r}.") from None
        self._patience = 0.0

    def close(self) -> None:
        self._http.close()

    def call(self, path: str, content: object = None) -> Any:
        """GET, or with `content` POST. Once the service has answered, a restart of it is waited out."""
        body, deadline = None if content is None else msgspec.json.encode(content), time.monotonic() + self._patience
        while True:
            try:
                response = self._http.request("GET" if body is None else "POST", path, content=body)
                break
            except httpx.HTTPError as error:
                if time.monotonic() >= deadline:
                    remedy = "Start it with millsight serve, or check --to."
                    raise InputError(f"No service answers at {self.address} ({error}). {remedy}") from error
                time.sleep(0.5)
        self._patience = _PATIENCE
        try:
            answer = msgspec.json.decode(response.content)
            if response.is_success:
                return answer
            reason = answer["detail"]
        except (ValueError, KeyError, TypeError):
            reason = "Its answer is not one of millsight's. Check --to."
        raise InputError(f"{self.address} answered with status {response.status_code}. {reason}")
