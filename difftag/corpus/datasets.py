"""Finding a dataset's files: the user's own, those under $DIFFTAG_DATA, or downloads in the cache."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import platformdirs

from difftag.config.names import SPLITS
from difftag.config.settings import CorpusSettings, local_folder
from difftag.errors import DifftagError
from difftag.files import whole_file, write_text

Progress = Callable[[str, int, int | None], None]
"""Hears a download's name, its bytes so far, and its size if that is known."""

_MAX_BYTES = 2 << 30
_UD_FILE = re.compile(r"[\w-]+-ud-(train|dev|test)(?:-\w+)*\.conllu(?:\.gz)?")


def locate(corpus: CorpusSettings, progress: Progress) -> dict[str, list[Path]]:
    """The files of each split that the corpus has, downloaded if need be."""
    named: dict[str, tuple[str, ...]] = {split: names for split in SPLITS if (names := getattr(corpus, split))}

    def is_users(name: str) -> bool:
        """Reading a recipe makes the user's own paths absolute. A dataset's files are bare names."""
        return not corpus.name or Path(name).is_absolute()

    files = {
        split: [Path(name) if is_users(name) else _file(corpus, split, name, progress) for name in names]
        for split, names in named.items()
    }
    lists_no_files = all(is_users(name) for names in named.values() for name in names)
    return _treebank(corpus, progress) | files if corpus.name and lists_no_files and len(files) < len(SPLITS) else files


def blob_id(data: bytes) -> str:
    """What `git hash-object` prints."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _file(corpus: CorpusSettings, split: str, name: str, progress: Progress) -> Path:
    assert corpus.name is not None
    folder = local_folder(corpus.name)
    for path in (folder / name, folder / f"{name}.gz") if folder else ():
        if path.is_file():
            return path
    cache, known = _Cache(corpus.name), getattr(corpus.hashes, split)
    if not cache.has(name, known):
        cache.store({name: _download(f"{_url(corpus).rstrip('/')}/{name}", corpus.name, progress)}, known)
    return cache.folder / name


def _treebank(corpus: CorpusSettings, progress: Progress) -> dict[str, list[Path]]:
    """A UD treebank whose file names are not known. Its repository comes as one zip file."""
    assert corpus.name is not None
    folder = local_folder(corpus.name)
    present = {path.name for path in folder.iterdir()} if folder else set()
    if folder and (found := _by_split(present - {f"{name}.gz" for name in present})):
        return {split: [folder / name for name in names] for split, names in found.items()}

    cache = _Cache(corpus.name)
    listing = cache.folder / "listing.txt"  # of the repository: the proof that a missing split is really missing
    is_complete = "train.conllu" in cache.hashes or listing.exists()
    if not is_complete or not all(map(cache.has, cache.hashes)):
        try:
            with zipfile.ZipFile(io.BytesIO(_download(_url(corpus), corpus.name, progress))) as archive:
                members = {name.partition("/")[2]: name for name in archive.namelist()}
                parts = _by_split(members)
                cache.store({f"{s}.conllu": b"".join(archive.read(members[n]) for n in parts[s]) for s in parts})
        except zipfile.BadZipFile as error:
            raise DifftagError(f"{corpus.url}: {error}") from error
        write_text(listing, "".join(f"{name}\n" for name in members))
    return {split: [cache.folder / f"{split}.conllu"] for split in SPLITS if f"{split}.conllu" in cache.hashes}


def _by_split(names: Iterable[str]) -> dict[str, list[str]]:
    matches = [found for name in sorted(names) if (found := _UD_FILE.fullmatch(name))]
    return {split: parts for split in SPLITS if (parts := [found[0] for found in matches if found[1] == split])}


class _Cache:
    """One dataset's downloads, with the hash that each had when it first came."""

    def __init__(self, dataset: str) -> None:
        self.folder = platformdirs.user_cache_path("difftag") / dataset
        self.record = self.folder / "hashes.json"
        self.hashes: dict[str, str] = json.loads(self.record.read_bytes()) if self.record.exists() else {}

    def has(self, name: str, known: str | None = None) -> bool:
        path = self.folder / name
        return path.is_file() and blob_id(path.read_bytes()) == (known or self.hashes.get(name))

    def store(self, files: dict[str, bytes], known: str | None = None) -> None:
        for name, data in files.items():
            found, expected = blob_id(data), known or self.hashes.get(name)
            if expected not in (None, found):
                origin = "" if known else f", recorded in {self.record}"
                raise DifftagError(f"{name}: the download has the hash {found}, expected {expected}{origin}")
            self.hashes[name] = found
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self.record, json.dumps(self.hashes, indent=2))
        for name, data in files.items():
            with whole_file(self.folder / name) as file:
                file.write(data)


def _url(corpus: CorpusSettings) -> str:
    if not corpus.url:
        raise DifftagError(
            f"the files of {corpus.name} are not in $DIFFTAG_DATA/{corpus.name}, and it has no corpus.url"
        )
    return corpus.url


def _download(url: str, dataset: str, progress: Progress) -> bytes:
    data = bytearray()
    try:
        with urlopen(url, timeout=30) as response:
            size = int(response.headers.get("Content-Length", 0)) or None
            while piece := response.read(1 << 18):
                data += piece
                progress(url.rpartition("/")[2], len(data), size)
                if max(len(data), size or 0) > _MAX_BYTES:
                    raise OSError(f"it is larger than {_MAX_BYTES >> 30} GB")
            if size not in (None, len(data)):
                raise OSError(f"it ended after {len(data):,} of {size:,} bytes")
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        raise DifftagError(f"cannot download {url}: {cause}; or put the files in $DIFFTAG_DATA/{dataset}/") from error
    return bytes(data)
