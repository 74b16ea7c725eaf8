"""The expression language: parse, bind to the branches of a file, evaluate."""
