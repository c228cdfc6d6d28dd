"""What a puzzle's author implements, and the records that every layer makes of a dataset."""
