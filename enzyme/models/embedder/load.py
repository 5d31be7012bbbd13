"""Loading an embedder, importing only what its kind needs."""

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder
from enzyme.models.embedder.identity import Identity, identify
from enzyme.models.embedder.source import Request, Source, find_source


def load_embedder(source: Source) -> Embedder:
    if source.url:
        from enzyme.models.embedder.endpoint import EndpointEmbedder

        return EndpointEmbedder(source)
    from enzyme.models.embedder.onnx import OnnxEmbedder

    return OnnxEmbedder(source)


def source_for(recorded: Identity, request: Request, carried: dict[str, bytes]) -> Source:
    """The very embedder that built an index, or an error. `carried` holds its files if the index came with them."""
    if carried:
        source = Source(identify(carried, recorded).used_as(recorded), carried)
    else:
        source = find_source(request, recorded)
    if not source.identity.makes_same_vectors(recorded):
        raise _mismatch(recorded, source)
    return source


def embedder_for(recorded: Identity, probe: list[float], request: Request, carried: dict[str, bytes]) -> Embedder:
    source = source_for(recorded, request, carried)
    embedder = load_embedder(source)
    if probe and not embedder.gives(probe):
        raise _mismatch(recorded, source)
    return embedder


def _mismatch(recorded: Identity, source: Source) -> EnzymeError:
    return EnzymeError(
        f"This index was embedded by {recorded.name}, and the {source.identity.name} here is a different model. "
        "Name the same one with --embedder, or rebuild with `enzyme refresh --full`."
    )
