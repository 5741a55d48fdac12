"""gzip, xz and bzip2, by a file's suffix."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)
"""What damaged data raises."""


class Compression(NamedTuple):
    """How to write a kind of compressed file, and how to read one of its streams."""

    writer: Callable[[IO[bytes]], Any]
    decompressor: Callable[[], Any]


COMPRESSIONS = {
    ".gz": Compression(lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0), lambda: zlib.decompressobj(wbits=31)),
    ".xz": Compression(partial(lzma.LZMAFile, mode="wb"), lzma.LZMADecompressor),
    ".bz2": Compression(partial(bz2.BZ2File, mode="wb"), bz2.BZ2Decompressor),
}


def decompressed(pieces: Iterable[bytes], compression: Compression, size: int) -> Iterator[bytes]:
    """The contents of one or more streams, with any zeros between them, in pieces of at most `size` bytes.

    The standard library's file classes stop in silence at padding, or at a damaged stream after the first.
    """
    stream = None
    for data in pieces:
        while True:
            if stream is None or stream.eof:
                if not (data := data.lstrip(b"\0")):
                    break
                stream = compression.decompressor()
            yield (output := stream.decompress(data, size))
            data = stream.unused_data if stream.eof else getattr(stream, "unconsumed_tail", b"")
            if not data and len(output) < size:
                break
    if stream is None or not stream.eof:
        raise EOFError("the compressed data is cut short")
