"""Finding an embedder without loading it: what the user asked for and what an index recorded go in, a Source out."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from enzyme.errors import EnzymeError
from enzyme.models import pretrained
from enzyme.models.embedder.identity import DENSE_FILE, LIMITS, POOLING, PROMPTS, identify, identify_endpoint
from enzyme.models.embedder.identity import Identity as Identity
from enzyme.models.pretrained import HUB_NAME, Pinned
from enzyme.models.pretrained import TOKENIZER as TOKENIZER

DEFAULT_NAME = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
ENGLISH = Pinned(DEFAULT_NAME, DEFAULT_REVISION, ("onnx/model_quantized.onnx", TOKENIZER))
MULTILINGUAL = Pinned(
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "d0638e6c9b1f30388df3fd3187951b547c422883",
    ("onnx/model_quint8_avx2.onnx", TOKENIZER, POOLING, PROMPTS, LIMITS),
)
MULTILINGUAL_FROM_SHARE = 0.2  # of a new vault's text, in other languages than English
NAME_VARIABLE, URL_VARIABLE = "ENZYME_EMBEDDER", "ENZYME_EMBEDDER_URL"

_DEFAULTS = {model.name: model for model in (ENGLISH, MULTILINGUAL)}


class Source(NamedTuple):
    """An embedder that can be loaded: from `files`, or else at `url`."""

    identity: Identity
    files: dict[str, bytes]
    url: str = ""


class Request(NamedTuple):
    """What the user asked for, if anything. An index alone can name no address, and no download but a default's."""

    option: str | None = None
    url: str | None = None
    may_download_default: bool = True

    @property
    def name(self) -> str | None:
        return self.option or os.environ.get(NAME_VARIABLE) or None


def find_source(request: Request, recorded: Identity | None = None, afresh: bool = False) -> Source:
    """The requested embedder; else the one that an index recorded; else the English default.

    With `afresh`, everything is about to be embedded again, so the recorded prefixes and pooling need not be kept.
    """
    if request.name:
        source = _requested(request.name, request, recorded)
    elif request.url and not (recorded and recorded.kind == "endpoint"):
        raise EnzymeError("--embedder-url needs the model's name too. Add --embedder NAME.")
    elif recorded:
        source = _recorded(recorded, request)
    else:
        source = _from_hub(DEFAULT_NAME, None, request.may_download_default)
    return source if afresh else source._replace(identity=source.identity.used_as(recorded))


def first_source(request: Request, passages: Sequence[str], remarks: list[str]) -> Source:
    """For a vault with no index yet: the requested embedder, or else the default that suits the passages' languages."""
    from enzyme.text.language import foreign_share

    if request.name or request.url or foreign_share(passages) < MULTILINGUAL_FROM_SHARE:
        return find_source(request)
    if folder := MULTILINGUAL.fetch_if_possible() if request.may_download_default else MULTILINGUAL.cached():
        remarks.append(f"Many notes are not in English, so they are embedded by {MULTILINGUAL.name}.")
        return _from_hub_folder(folder, MULTILINGUAL.name)
    remarks.append(
        "Many notes are not in English, but the multilingual embedder could not be fetched, so they are searched "
        f"mostly by keywords. To try again, run `enzyme refresh --embedder {MULTILINGUAL.name}`."
    )
    return find_source(request)


def _requested(name: str, request: Request, recorded: Identity | None) -> Source:
    if os.path.isdir(folder := Path(name).expanduser().resolve()):
        return _from_folder(folder, Identity("folder", folder.name))
    # The variable may be left set for another vault's sake, so it does not claim the defaults.
    url = request.url or (os.environ.get(URL_VARIABLE) if name not in _DEFAULTS else None)
    if url:
        return Source(identify_endpoint(name), {}, url)
    revision = recorded.revision if recorded and recorded.name == name else None
    return _from_hub(name, revision, may_download=True)


def _recorded(recorded: Identity, request: Request) -> Source:
    if recorded.kind == "endpoint":
        if not (url := request.url or os.environ.get(URL_VARIABLE)):
            raise EnzymeError(f"This index was embedded by {recorded.name} on an endpoint. Name it in {URL_VARIABLE}.")
        return Source(identify_endpoint(recorded.name), {}, url)
    if folder := pretrained.bookmarked(recorded.all_weights):
        with suppress(OSError, ValueError, EnzymeError):  # it may have moved or changed since
            source = _from_folder(folder, recorded)
            if source.identity.hash == recorded.hash:
                return source
    if recorded.kind == "folder":
        raise EnzymeError(f"This index was embedded by the model in a folder {recorded.name}. Pass --embedder FOLDER.")
    return _from_hub(recorded.name, recorded.revision, recorded.name in _DEFAULTS and request.may_download_default)


def _from_hub(name: str, revision: str | None, may_download: bool) -> Source:
    if not HUB_NAME.fullmatch(name):
        raise EnzymeError(f"Embedder {name} is neither a folder nor OWNER/MODEL. For an endpoint, add --embedder-url.")
    # An index that named the multilingual model at another revision keeps that one.
    pinned = _DEFAULTS.get(name) if name == DEFAULT_NAME or revision in (None, MULTILINGUAL.revision) else None
    if folder := pinned.cached() if pinned else pretrained.cached_folder(name, revision):
        with suppress(OSError, EnzymeError):  # another program may have fetched only some of its files
            return _from_hub_folder(folder, name)
    if not may_download:
        raise EnzymeError(f"The embedder {name} is not on this machine. Pass --embedder {name} once to download it.")
    folder = pinned.download() if pinned else pretrained.download(name, revision, lambda it: _needed(it, name))
    return _from_hub_folder(folder, name)


def _from_hub_folder(snapshot: Path, name: str) -> Source:
    return _from_folder(snapshot, Identity("hub", name, snapshot.name))


def _from_folder(folder: Path, origin: Identity) -> Source:
    files = {name: (folder / name).read_bytes() for name in _needed(pretrained.files_in(folder), origin.name)}
    identity = identify(files, origin)
    if identity.all_weights != origin.all_weights:
        for key in {identity.hash, identity.all_weights}:  # an index may use the model without its Dense layers
            pretrained.bookmark(key, folder)
    return Source(identity, files)


def _needed(available: Sequence[str], name: str) -> list[str]:
    settings = [file for file in (POOLING, PROMPTS, LIMITS) if file in available]
    dense = [file for file in available if DENSE_FILE.fullmatch(file) and file.endswith((".json", ".safetensors"))]
    return pretrained.essential_files(available, name) + settings + dense
