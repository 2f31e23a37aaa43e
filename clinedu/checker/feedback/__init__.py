"""The verdict, and the likely slip behind a wrong one."""
