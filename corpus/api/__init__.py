"""The Python API: `Corpus`, and the groups of methods that mirror the groups of commands.

Methods import what they need when they are called, so that `corpus sql` starts without pandas or a tagger.
"""
