"""Text for people: what they type, and the words, progress lines, charts and pages that they read."""
