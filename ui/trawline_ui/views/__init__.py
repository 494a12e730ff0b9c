"""One module for each view, with a `show` that draws it."""
