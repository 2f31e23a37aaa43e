"""Markdown, pages, notebooks and stored files."""
