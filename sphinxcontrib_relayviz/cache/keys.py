"""The names of cache entries."""

import hashlib


def key_of(*parts: str) -> str:
    """A name for these parts, in this order, that is the same on every machine."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass")
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:32]
