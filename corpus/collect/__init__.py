"""Collecting from X through tweepy."""
