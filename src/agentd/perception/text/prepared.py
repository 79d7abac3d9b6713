"""Keeps the rewritten text networks in the cache folder, since rewriting costs a second at each start."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agentd.folders import cache_folder, replacing

_HEADER = b"agentd network, format 1\n"
_SEAL_BYTES = hashlib.sha256().digest_size


def prepared(source: Path, *rewrites: Callable[[bytes], bytes]) -> bytes:
    """The network after each rewrite in turn.

    One checksum covers the source, the rewrites' modules and the result, so a stored network that is stale
    or damaged is made anew. It is plain ONNX, and fits every processor and version of onnxruntime.
    """
    network = source.read_bytes()
    recipe = hashlib.sha256(network)
    for rewrite in rewrites:
        recipe.update(Path(inspect.getfile(rewrite)).read_bytes())

    def sealed(result: bytes) -> bytes:
        seal = recipe.copy()
        seal.update(result)
        return _HEADER + seal.digest() + result

    path = cache_folder() / "networks" / "-".join([source.stem, *(rewrite.__name__ for rewrite in rewrites)])
    with suppress(OSError):
        stored = path.read_bytes()
        if stored == sealed(result := stored[len(_HEADER) + _SEAL_BYTES :]):
            return result
    for rewrite in rewrites:
        network = rewrite(network)
    with suppress(OSError):  # the next start is merely slower
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(sealed(network))
    return network
