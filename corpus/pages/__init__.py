"""What pages are made of, and a snapshot's own pages. The workbench serves them, and the report writes them to a file."""
