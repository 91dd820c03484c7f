"""A module for each platform's own records."""
