"""From files and records to stored tweets, with every record accounted for."""
