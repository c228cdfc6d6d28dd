"""From the `moves` of a CompiledPuzzle to machine code: its text, all that it reads, its board, and its walk."""
