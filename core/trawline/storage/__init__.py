"""The stores: their ports, and an embedded and a cluster adapter for each."""
