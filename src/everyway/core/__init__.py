"""What every layer shares. It names no puzzle."""
