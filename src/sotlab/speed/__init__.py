"""task=speed: each part of the work on the tuned path, beside the plain one."""
