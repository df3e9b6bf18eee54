"""SiamFC (Bertinetto et al., 2016), trained with the logistic or the triplet loss."""
