"""A model and data: simulation, generated code, the maximum and its intervals."""
