"""Tables: one model, the tables of a result, and a writer for each format."""
