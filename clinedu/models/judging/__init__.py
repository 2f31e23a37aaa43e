"""Whether a claim holds, with one file for each kind of claim."""
