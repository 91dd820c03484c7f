"""Withdrawing tweets on a platform's notice, and erasing them on request."""
