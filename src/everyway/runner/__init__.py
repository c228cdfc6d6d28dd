"""From a puzzle to a complete dataset: plan, connect, execute."""
