"""Pure readers: a module per format, each turning bytes into tweets, notices and rejects."""
