"""The built-in puzzles. Each folder holds all that is true of its puzzle alone, and imports only `core`."""
