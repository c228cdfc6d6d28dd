"""What every layer shares: trees, the protocol of a puzzle, and the record of a dataset. It names no puzzle."""
