"""Rows in and results out through a broker.

A message is acknowledged after its commit and after its answer has been sent. A crash in between makes the broker
deliver it again: its ids are known, so nothing changes and the same answer goes out. Events are published from the
stored log, and marked as sent only when the broker confirms them.
"""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

from millsight.live.broker import Broker
from millsight.live.messages import Measurement, MeasurementBatch, Refusal, RowBatch, convert, decode
from millsight.live.stream import Stream

_AT_LEAST_ONCE = 1
_TICK = 0.05  # seconds between looks for new events


class Bridge:
    def __init__(self, broker: Broker, client_id: str, streams: dict[str, Stream], say: Callable[[str], None]) -> None:
        self.connected = False
        self._broker, self._streams, self._say, self._said = broker, streams, say, ""
        self._inboxes = {
            f"{broker.prefix}/{name}/{kind}": (stream, kind)
            for name, stream in streams.items()
            for kind in ("rows", "measurements")
        }
        self._stopping = threading.Event()
        self._herald = threading.Thread(target=self._announce_events, name="millsight-events")
        self._client = client = broker.client(client_id)
        client.will_set(f"{broker.prefix}/status", "offline", _AT_LEAST_ONCE, retain=True)
        client.on_connect, client.on_subscribe, client.on_message = (
            self._on_connect,
            self._on_subscribe,
            self._on_message,
        )
        client.on_disconnect = client.on_connect_fail = self._on_loss

    def start(self) -> None:
        self._client.loop_start()
        self._herald.start()

    def stop(self) -> None:
        self._stopping.set()
        self._herald.join()
        with suppress(RuntimeError, ValueError):  # not connected
            self._publish("status", b"offline", retain=True).wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._report(f"refused the connection: {reason}. Check the user and the password")
        else:
            client.subscribe([(topic, _AT_LEAST_ONCE) for topic in self._inboxes])

    def _on_subscribe(self, client: Client, _: Any, number: int, reasons: Any, properties: Any) -> None:
        self.connected = not any(reason.is_failure for reason in reasons)
        if self.connected:
            self._publish("status", b"online", retain=True)
        self._report("is connected" if self.connected else f"refused the topics under {self._broker.prefix}/")

    def _on_loss(self, *_: Any) -> None:
        self.connected = False
        if not self._stopping.is_set() and not self._said.startswith("refused"):
            self._report("cannot be reached. Trying again until it can")

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        # A retained message is an old one, which the broker sends again at each subscription.
        wanted = message.topic in self._inboxes and not message.retain
        while not self._stopping.is_set():
            if not wanted or self._answer(*self._inboxes[message.topic], bytes(message.payload)):
                client.ack(message.mid, message.qos)
                return
            self._stopping.wait(1)  # later messages must not overtake this one

    def _answer(self, stream: Stream, kind: str, payload: bytes) -> bool:
        """Whether the message is dealt with. One that could not be stored is not."""
        try:
            if kind == "rows":
                self._publish(f"{stream.name}/results", stream.score(_as_rows(decode(payload, dict)).rows))
            else:
                stream.measure(_as_measurements(decode(payload, dict)))
        except Exception as error:  # whatever one message does, the network thread must live on
            refusal = error if isinstance(error, Refusal) else Refusal(f"Scoring failed: {error!r}", 500)
            stream.note_refusal(refusal)
            answer = {"status": refusal.status, "topic": kind, "detail": str(refusal)}
            self._publish(f"{stream.name}/errors", msgspec.json.encode(answer))
            return refusal.status != 503
        return True

    def _announce_events(self) -> None:
        monitors = [stream for stream in self._streams.values() if "event" in stream.columns]
        while monitors and not self._stopping.wait(_TICK):
            for stream in monitors if self.connected else ():
                with suppress(RuntimeError, ValueError, sqlite3.Error):  # the events stay unmarked, for the next turn
                    self._announce(stream)

    def _announce(self, stream: Stream) -> None:
        with stream.store.lock:
            events = stream.course.ledger.log.since(stream.store.published(stream.name))
        for event in events:
            sending = self._publish(f"{stream.name}/events", msgspec.json.encode({"model": stream.name, **event}))
            while not sending.is_published():
                if self._stopping.is_set():
                    return
                sending.wait_for_publish(_TICK)
            with stream.store.lock:
                stream.store.mark_published(stream.name, event["revision"])

    def _publish(self, topic: str, payload: bytes, retain: bool = False) -> MQTTMessageInfo:
        return self._client.publish(f"{self._broker.prefix}/{topic}", payload, _AT_LEAST_ONCE, retain)

    def _report(self, news: str) -> None:
        if news != self._said:
            self._said = news
            self._say(f"The broker at {self._broker.host}:{self._broker.port} {news}.")


def _as_rows(tree: dict[str, Any]) -> RowBatch:
    """A batch as for HTTP, one row of it, or the flat object of tags that gateways publish."""
    if not isinstance(tree.get("rows"), list):
        tree = {"rows": [tree if isinstance(tree.get("values"), dict) else {"id": tree.get("id"), "values": tree}]}
    return convert(tree, RowBatch)


def _as_measurements(tree: dict[str, Any]) -> list[Measurement]:
    return convert(tree if "measurements" in tree else {"measurements": [tree]}, MeasurementBatch).measurements
