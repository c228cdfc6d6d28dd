"""Foldings in words, pictures and pages."""
