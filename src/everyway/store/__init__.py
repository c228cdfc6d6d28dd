"""Datasets in a folder or object store. The format is described in docs/format.md."""
