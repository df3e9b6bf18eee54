# On every GPU of several machines. See docs/clusters.md for how to start it.
defaults:
  - ddp
  - _self_

num_nodes: 2
