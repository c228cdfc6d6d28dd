"""The snake cube: a chain of cubes that folds into a box."""
