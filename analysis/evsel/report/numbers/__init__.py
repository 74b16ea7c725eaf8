"""The numbers of each plot, for the JSON file beside it and for HEPData."""
