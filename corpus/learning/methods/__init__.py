"""The methods that experiments compare: the papers' own, and `best`."""
