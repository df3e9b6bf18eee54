"""Other people's trackers behind sotlab's interface."""
