"""What programs call: `solve`, `run`, `load` and `datasets`."""
