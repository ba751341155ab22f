"""Taking the binary out of an archive whose checksum has been verified.

Only the one entry is read, and no name from the archive is ever used as a path.
"""

import copy
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, BinaryIO, cast

from isal import isal_zlib

from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.server import MAX_ARCHIVE_BYTES

_CHUNK_BYTES = 2**20
_INFLATE_ERROR = cast(type[Exception], isal_zlib.error)  # its stubs call the class an instance


def extract(file: BinaryIO, archive: str, program: str) -> Iterator[bytes]:
    unpack = _from_zip if archive.endswith(".zip") else _from_tar
    try:
        yield from unpack(file, archive, program)
    except KeyError:
        raise TfwrapError(f"{archive} does not hold a file named {program}") from None
    except (zipfile.BadZipFile, zlib.error, _INFLATE_ERROR, EOFError, RuntimeError) as error:
        raise TfwrapError(f"cannot unpack {archive}: {error}") from None


def _from_zip(file: BinaryIO, archive: str, program: str) -> Iterator[bytes]:
    with zipfile.ZipFile(file) as zipped:
        entry = zipped.getinfo(program)
        _check_size(entry.file_size, archive)
        if entry.compress_type == zipfile.ZIP_DEFLATED:
            yield from _inflated(zipped.open(_as_stored(entry)), entry.file_size)
        else:
            yield from _chunks(zipped.open(entry))


def _as_stored(entry: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """Describe an entry as stored, so that zipfile hands over its raw bytes. ISA-L inflates them twice as fast."""
    stored = copy.copy(entry)
    stored.compress_type = zipfile.ZIP_STORED
    stored.file_size = entry.compress_size
    del stored.CRC  # it is of the inflated bytes, and the archive's signed checksum says more
    return stored


def _inflated(compressed: IO[bytes], size: int) -> Iterator[bytes]:
    inflater = isal_zlib.decompressobj(-zlib.MAX_WBITS)
    total = 0
    while not inflater.eof and total <= size:
        data = inflater.unconsumed_tail or compressed.read(_CHUNK_BYTES // 4)
        chunk = inflater.decompress(data, _CHUNK_BYTES)
        if not data and not chunk:
            break
        total += len(chunk)
        yield chunk
    if total != size:
        raise zipfile.BadZipFile("the entry does not have the size that it declares")


def _from_tar(file: BinaryIO, archive: str, program: str) -> Iterator[bytes]:
    import tarfile

    try:
        with tarfile.open(fileobj=file, mode="r|gz") as tarred:
            for member in tarred:
                _check_size(member.offset + member.size, archive)
                is_program = member.isfile() and member.name.removeprefix("./") == program
                content = tarred.extractfile(member) if is_program else None
                if content:
                    yield from _chunks(content)
                    return
    except tarfile.TarError as error:
        raise RuntimeError(error) from None
    raise KeyError(program)


def _check_size(size: int, archive: str) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise TfwrapError(f"{archive} expands to more than {MAX_ARCHIVE_BYTES // 2**20} MiB, which no release does")


def _chunks(content: IO[bytes]) -> Iterator[bytes]:
    """Yield an entry's unpacked content. Both libraries stop at the size that an entry declares."""
    return iter(lambda: content.read(_CHUNK_BYTES), b"")
