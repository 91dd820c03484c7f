"""What pages are made of, and a snapshot's pages, which the workbench serves and the report writes to a file."""
