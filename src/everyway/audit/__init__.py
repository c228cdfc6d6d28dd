"""Recount and verify stored rows."""
