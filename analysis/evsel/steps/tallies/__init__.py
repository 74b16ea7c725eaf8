"""Views of events to result records, for the steps `survey` and `conclude`."""
