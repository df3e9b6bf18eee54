# The paper's loss, in a recipe whose loss=triplet has a logistic share.
defaults:
  - triplet
