"""The embedder: keeps vectors of the sections of the collections that ask for them."""
