"""Tables of any layout: which column is which, and from rows to tweets."""
