"""Search retrieves from the index, then verifies and highlights with one matcher."""
