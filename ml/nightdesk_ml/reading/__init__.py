"""A page in, its words and their boxes out. Importing this package loads no image library."""
