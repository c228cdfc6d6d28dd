"""The code that users write: which modules are theirs, how a change to those is seen, and how they reach a worker."""
