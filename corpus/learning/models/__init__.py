"""Models to use: trained by one command, kept under a name, and applied to any texts."""
