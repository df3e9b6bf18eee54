"""From a Hydra config to objects. Only this package and the command line import Hydra."""
