"""Compares vectors, which are kept as one signed byte for each dimension."""

import numpy as np
from numpy.typing import NDArray


def rows_of(vectors: bytes, dimensions: int) -> NDArray[np.int8]:
    return np.frombuffer(vectors, np.int8).reshape(-1, dimensions)


def similarities(query: bytes, vectors: bytes) -> NDArray[np.float32]:
    """The cosine between the query and each of the vectors."""
    rows = rows_of(vectors, len(query)).astype(np.float32)
    own = np.frombuffer(query, np.int8).astype(np.float32)
    # Unlike `@`, einsum starts no threads.
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows) * np.einsum("i,i", own, own))
    cosines: NDArray[np.float32] = np.einsum("ij,j->i", rows, own) / lengths
    return cosines


def signs_of(vectors: bytes, count: int) -> bytes:
    """One bit for each dimension of so many vectors."""
    return bytes(np.packbits(rows_of(vectors, len(vectors) // count) > 0, axis=1)) if count else b""
