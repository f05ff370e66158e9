"""Search by the words on a page, by its file's name, or by a description of it.

Reading:   backlog -> read -> store -> (sync) -> fields, on the page's own point
Searching: query -> matching and descriptions -> search -> snippets
"""
