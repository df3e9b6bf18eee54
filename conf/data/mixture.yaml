# Add each source as +data@data.sources.NAME=OPTION, with its settings under data.sources.NAME.
# Its share of the samples follows +data.sources.NAME.weight, which is 1 by default.
_target_: sotlab.config.datasets.read_mixture
_recursive_: false
root: null # If set, the sources' relative paths start here.
sources: {}
