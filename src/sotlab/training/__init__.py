"""The base of all modules, callbacks, logging and optimisers."""
