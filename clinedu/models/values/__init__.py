"""A model at particular values: its numbers, draws, likelihood and estimates."""
