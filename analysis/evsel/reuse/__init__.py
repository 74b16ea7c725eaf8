"""What is done with a finished result: open it, apply it to files, compare it with another."""
