"""The pipeline: settings, buckets, catalog, index, the steps of a night, and search."""
