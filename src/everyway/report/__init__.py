"""From stored parts to verdicts, tables and pages."""
