"""From sequences to training batches: the DataModules, samplers, augmentation and caches."""
