"""Records to tables, figures and HTML. Nothing here computes a physics number."""
