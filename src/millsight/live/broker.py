"""Where the MQTT broker is, and a client that keeps its session there."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from millsight.errors import InputError

PASSWORD_VARIABLE = "MILLSIGHT_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_MOST_UNSENT = 10_000


@dataclass
class Broker:
    host: str
    port: int
    secure: bool
    prefix: str
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """
        >>> Broker.parse("mqtt://localhost/mill/line1")
        Broker(host='localhost', port=1883, secure=False, prefix='mill/line1', user=None)
        """
        try:
            parts = urlsplit(url, allow_fragments=False)
            prefix, port = unquote(parts.path).strip("/") or "millsight", parts.port or _PORTS[parts.scheme]
            host = (parts.hostname or "").encode("idna").decode()
            if parts.scheme not in _PORTS or not host or set(prefix) & set("+#\0"):
                raise ValueError
        except (ValueError, KeyError):  # the address is not echoed, as it may hold a password
            form = "mqtt://[USER@]HOST[:PORT][/PREFIX], or mqtts:// for TLS, with no + or # in the prefix"
            raise InputError(f"--mqtt takes {form}.") from None
        password = unquote(parts.password or "") or os.environ.get(PASSWORD_VARIABLE)
        return cls(host, port, parts.scheme == "mqtts", prefix, unquote(parts.username or "") or None, password)

    def client(self, client_id: str) -> Client:
        """The session outlives the connection, so the broker keeps rows while the service is away."""
        client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=False, manual_ack=True)
        client.max_inflight_messages_set(0)  # a result held back could be overtaken by its row's acknowledgement
        client.max_queued_messages_set(_MOST_UNSENT)
        client.reconnect_delay_set(1, 4)
        if self.user:
            client.username_pw_set(self.user, self.password)
        if self.secure:
            client.tls_set()
        client.connect_async(self.host, self.port, keepalive=20)
        return client
