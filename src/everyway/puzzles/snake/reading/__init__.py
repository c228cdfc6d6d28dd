"""From typed text to a snake or a folding."""
