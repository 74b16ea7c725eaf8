"""Parts of the report that only some analyses have. `contents.py` lists them."""
