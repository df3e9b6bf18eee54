"""One package for each tracking method."""
