"""Finding a dataset's files: the user's own, those under $DIFFTAG_DATA, or downloads in the cache."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import platformdirs

from difftag.config import languages
from difftag.config.names import SPLITS
from difftag.config.settings import CorpusSettings, local_folder
from difftag.corpus import licence
from difftag.errors import DifftagError, suggestion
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


def credit(corpus: CorpusSettings, files: dict[str, list[Path]]) -> str | None:
    """The name and licence of the UD treebank that some of the files from `locate` belong to, if any do."""
    own = [paths[0] for split, paths in files.items() if not getattr(corpus, split)]
    if not (own and corpus.name and languages.is_treebank(corpus.name)):
        return None
    return f"the treebank is {corpus.name}; {licence.terms(own[0].parent)}"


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
    if found := _local(corpus.name):
        return found
    short_name = languages.is_treebank(corpus.name) and languages.short_name(corpus.name)
    if short_name and "train" in (found := _local(short_name)):
        return found

    cache = _Cache(corpus.name)
    listing = cache.folder / "listing.txt"  # of the repository: the proof that a missing split is really missing
    is_complete = "train.conllu" in cache.hashes or listing.exists()
    if not is_complete or not all(map(cache.has, cache.hashes)):
        data = _download(_url(corpus), corpus.name, lambda _, done, size: progress(str(corpus.name), done, size))
        try:
            files, names = _unpacked(data)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise DifftagError(f"{corpus.url}: {error}") from error
        cache.store(files)
        write_text(listing, "".join(f"{name}\n" for name in names))
    return {split: [cache.folder / f"{split}.conllu"] for split in SPLITS if f"{split}.conllu" in cache.hashes}


def _local(dataset: str) -> dict[str, list[Path]]:
    """The UD files in a dataset's folder under $DIFFTAG_DATA."""
    if not (folder := local_folder(dataset)):
        return {}
    present = {path.name for path in folder.iterdir()}
    found = _by_split(present - {f"{name}.gz" for name in present})
    return {split: [folder / name for name in names] for split, names in found.items()}


def _unpacked(data: bytes) -> tuple[dict[str, bytes], list[str]]:
    """From a repository's zip file: its README and each split's parts joined, and the names of all its files."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name.partition("/")[2]: archive.getinfo(name) for name in archive.namelist()}
        parts = {f"{split}.conllu": names for split, names in _by_split(members).items()}
        if not parts:
            raise zipfile.BadZipFile("it holds no treebank: no file has a name such as xx_yy-ud-train.conllu")
        parts |= {name: [name] for name in licence.README_NAMES if name in members}
        if sum(members[name].file_size for names in parts.values() for name in names) > _MAX_BYTES:
            raise zipfile.BadZipFile(f"its files are larger than {_MAX_BYTES >> 30} GB")
        return {file: b"".join(archive.read(members[n]) for n in names) for file, names in parts.items()}, list(members)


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
        if isinstance(error, HTTPError) and error.code == 404 and languages.is_treebank(dataset):
            nearest = suggestion(dataset, set(languages.TREEBANKS.values()) - {dataset})
            raise DifftagError(f"{url}: not found, so UD {languages.RELEASE} may have no {dataset}{nearest}") from error
        cause = getattr(error, "reason", error)
        raise DifftagError(f"cannot download {url}: {cause}; or put the files in $DIFFTAG_DATA/{dataset}/") from error
    return bytes(data)
