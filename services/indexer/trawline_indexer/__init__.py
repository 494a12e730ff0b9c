"""Documents and outcomes to the index, in batches."""
