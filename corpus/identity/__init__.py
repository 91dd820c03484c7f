"""What is the same post, the same person and the same family of copies. Nothing else decides that."""
