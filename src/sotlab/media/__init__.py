"""Video files and folders of frames, read and written as streams."""
