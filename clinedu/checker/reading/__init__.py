"""From typed text to ranked readings of it."""
