"""Recount and verify: the one place where a puzzle's rules meet stored rows."""
