"""One module for each view. Its `show` draws it for a visit."""
