"""Robinson Roulette, whose solutions are the all-interval rows."""
