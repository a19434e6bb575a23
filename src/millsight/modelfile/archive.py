"""One zip holds ``manifest.json`` and NPY arrays, never pickle.

The content is a tree of dataclasses. The caller says which class to build, and its annotations say the rest, so a file
can name no class and run no code. Each dataclass checks its own shapes in ``__post_init__``.
"""

import io
import json
import math
import zipfile
from collections.abc import Callable
from os import PathLike
from typing import IO, Any, TypeVar, get_args

import msgspec
import numpy as np

from millsight.errors import InputError
from millsight.version import __version__

T = TypeVar("T")
File = str | PathLike[str] | IO[bytes]

FORMAT = 1
MOST_BYTES = 2 * 1024**3
MOST_MANIFEST_BYTES = 64 * 1024**2
_MANIFEST = "manifest.json"


def write_archive(file: File, kind: str, content: object, compress: bool = True) -> None:
    """Write `content`. Equal content gives equal bytes."""
    with zipfile.ZipFile(file, "w") as archive:

        def put(name: str, data: bytes | memoryview) -> str:
            method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, method, compresslevel=1)
            return name

        def store(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            buffer = io.BytesIO()
            np.lib.format.write_array(buffer, np.asarray(value, order="C"), version=(1, 0), allow_pickle=False)
            return put(f"arrays/{len(archive.filelist)}.npy", buffer.getbuffer())

        tree = msgspec.to_builtins(content, enc_hook=store)
        manifest = {"format": FORMAT, "millsight": __version__, "kind": kind, "content": tree}
        put(_MANIFEST, json.dumps(manifest, ensure_ascii=False).encode(errors="replace"))


def read_archive(file: File, name: str, class_of: Callable[[str], type[T]], try_out: Callable[[T], object] = id) -> T:
    """Build the class that `class_of` gives for the archive's kind. `name` stands for the file in messages.

    If `try_out` fails on what was built, the file counts as damaged.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(entry.file_size for entry in archive.filelist)
            if unpacked > MOST_BYTES or archive.getinfo(_MANIFEST).file_size > MOST_MANIFEST_BYTES:
                raise InputError(f"{name} unpacks past the limit for a model, 2 GB with a 64 MB manifest.")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{name} has format {manifest['format']}, and this millsight reads up to {FORMAT}. "
                    "Upgrade millsight to open it."
                )
            unread = set(archive.namelist())

            def fetch(annotation: Any, entry: str) -> np.ndarray:
                unread.remove(entry)  # an array named many times would multiply the memory
                return _read_array(archive.read(entry), annotation)

            content = msgspec.convert(manifest["content"], class_of(manifest["kind"]), dec_hook=fetch)
            try_out(content)
            return content
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {name}: {error.strerror}. Give the model.millsight that a job wrote.") from error
    except Exception as error:  # zip, JSON, NPY and each class's own checks all fail in their own ways
        raise InputError(
            f"{name} is damaged, or is not a millsight model ({error}). Copy it again, or rerun the job that wrote it."
        ) from error


def _read_array(data: bytes, annotation: Any) -> np.ndarray:
    """Allocate only what the bytes really hold, whatever the header claims."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    wanted = [scalar for argument in get_args(annotation) for scalar in get_args(argument)]
    if fortran or dtype.kind not in "biuf" or (wanted and dtype != wanted[0]):
        raise ValueError(f"an array has the wrong type, {dtype}")
    if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError("an array's size differs from its header")
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape).copy()
