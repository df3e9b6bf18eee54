# The 150 videos that Fan et al. added to LaSOT in 2021.
defaults:
  - lasot
  - _self_

label: LaSOT extension
table: lasot_ext
target_list: null
