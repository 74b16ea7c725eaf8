"""Files to preselected event tables, and weighted, blinded views of them."""
