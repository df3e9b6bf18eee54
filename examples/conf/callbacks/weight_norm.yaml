weight_norm:
  _target_: my_parts.WeightNorm
