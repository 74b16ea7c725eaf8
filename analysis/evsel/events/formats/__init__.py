"""One `Source` for each file format."""
