"""Games in words, pictures and pages."""
