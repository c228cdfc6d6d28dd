"""Records in; tables and pages out. Nothing is computed here."""
