"""Opening files, recognising their formats, and cutting them into records."""
