"""Search by meaning: the model, and the vectors that each collection has of it."""
