"""What clients send, its limits, and how a request is refused."""

import json
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from millsight.errors import InputError

T = TypeVar("T")

MOST_BYTES = 16 * 1024**2
MOST_ITEMS = 10_000

Id = Annotated[str, Meta(min_length=1, max_length=200)] | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Time = Annotated[str, Meta(max_length=100)] | float | None


class Refusal(InputError):
    """A request that changed nothing, with its HTTP status."""

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


class Row(Struct, forbid_unknown_fields=True, gc=False):
    """Tags and their values, with null for a gap. `time` is a date or seconds. Without an `id`, the time is the id."""

    values: dict[str, Any]
    id: Id | None = None
    time: Time | UnsetType = UNSET


class RowBatch(Struct):
    rows: list[Row]


class Measurement(Struct, forbid_unknown_fields=True):
    """A gauge or lab value for the row `id`. `target` is needed if the model has several."""

    id: Id
    value: float
    target: str | None = None


class MeasurementBatch(Struct):
    measurements: list[Measurement]


def decode(body: bytes, kind: type[T]) -> T:
    check_bytes(len(body))
    try:
        return msgspec.json.decode(body, type=kind)
    except (ValueError, RecursionError):
        return convert(_lenient(body), kind)


def convert(tree: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(tree, kind)
    except msgspec.ValidationError as error:
        raise Refusal(f"The body has the wrong form: {str(error)[:300]}. See /openapi.json.") from error


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise Refusal(f"The body is over the limit of {MOST_BYTES // 1024**2} MB. Send fewer rows at a time.", 413)


def check_count(count: int, noun: str) -> None:
    if count > MOST_ITEMS:
        raise Refusal(f"The request has {count:,} {noun}, and the limit is {MOST_ITEMS:,}. Send fewer at a time.", 413)


def _lenient(body: bytes) -> Any:
    """Python and some gateways write NaN, or a byte order mark, though JSON has neither."""
    try:
        tree = json.loads(body)
        msgspec.json.encode(tree)  # half of a surrogate pair could be neither stored nor echoed
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The body is not JSON in UTF-8: {error}.", 400) from error
    return tree
