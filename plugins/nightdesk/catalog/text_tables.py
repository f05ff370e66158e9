"""The tables of the text that has been read."""
