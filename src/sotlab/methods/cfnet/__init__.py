"""CFNet (Valmadre et al., 2017): SiamFC with a correlation filter on the exemplar."""
