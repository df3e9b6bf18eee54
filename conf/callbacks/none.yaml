# The baseline of a sweep such as -m callbacks=none,weight_averaging.
{}
