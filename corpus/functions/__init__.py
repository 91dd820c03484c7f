"""The user's own functions, and LLMs, as labellers and filter rules."""
