"""A model in sympy: its likelihood, what follows from it, and the steps between."""
