"""Text as a model, or as a claim about one."""
