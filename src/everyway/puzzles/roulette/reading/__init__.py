"""From typed text to a game, or to the pattern of `--start`."""
