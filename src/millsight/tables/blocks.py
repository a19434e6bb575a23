"""A text file as blocks of whole records in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import chardet

from millsight.errors import InputError
from millsight.tables import limits

FIRST_BLOCK = 1 << 20
BLOCK = 1 << 24
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_LINES_IN_A_CELL = 200


class Blocks:
    """`encoding` is the one given, or else the one detected once a block is more than ASCII."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding

    def __iter__(self) -> Iterator[bytes]:
        rest, lone_returns = b"", None
        for chunk in self._chunks():
            if lone_returns is None:
                lone_returns = _LONE_RETURN.search(chunk[:-1]) is not None
                chunk = chunk.removeprefix(codecs.BOM_UTF8)
            if lone_returns:
                chunk = _LONE_RETURN.sub(b"\n", chunk)
            block = rest + chunk
            end = _end_of_records(block)
            block, rest = block[:end], block[end:]
            if len(rest) > limits.LINE_BYTES:
                raise InputError(f"{self.path.name} has a line of over {limits.LINE_BYTES:,} bytes, so it is no table.")
            if block:
                yield block
        if rest:
            yield rest

    def _chunks(self) -> Iterator[bytes]:
        size, decoder = FIRST_BLOCK, None
        with self.path.open("rb") as file:
            while chunk := file.read(size) + file.readline(FIRST_BLOCK):
                size = BLOCK
                if self.encoding is None and chunk.isascii() and b"\0" not in chunk[:64]:
                    yield chunk if file.peek(1) else chunk.removesuffix(b"\n") + b"\n"
                    continue
                self.encoding = self.encoding or self._detect(chunk)
                try:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    last = not file.peek(1)
                    text = decoder.decode(chunk, last)
                    yield (text.removesuffix("\n") + "\n" if last else text).encode()
                except (UnicodeError, LookupError, TypeError, AssertionError) as error:
                    remedy = "Give its encoding with --encoding, such as utf-8, gb18030 or cp1252."
                    raise InputError(f"{self.path.name} is not text in {self.encoding}. {remedy}") from error

    def _detect(self, chunk: bytes) -> str:
        found = chardet.detect(chunk, max_bytes=len(chunk), include_encodings=_ENCODINGS, compat_names=False)
        if found["encoding"] is None:
            raise InputError(f"{self.path.name} is not a table that can be read. Export it as CSV, Excel or Parquet.")
        return found["encoding"]


def _end_of_records(block: bytes) -> int:
    """Where the last line ends that is not inside a quoted cell."""
    end = last = block.rfind(b"\n") + 1
    inside = b'"' in block and block.count(b'"', 0, end) % 2
    for _ in range(_LINES_IN_A_CELL):
        if not inside or not end:
            break
        start = block.rfind(b"\n", 0, end - 1) + 1
        inside, end = inside ^ block.count(b'"', start, end) % 2, start
    return last if inside else end
