"""The typed tree that every answer becomes, and what is known about its names."""
