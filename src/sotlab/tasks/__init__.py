"""The jobs of the command line: the only code that sees a Hydra config."""
