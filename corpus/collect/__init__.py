"""Collecting from X through tweepy, and from Bluesky's stream."""
