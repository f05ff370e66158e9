"""What staff teach the archive: corrections, their own categories, and the head fitted on both."""
