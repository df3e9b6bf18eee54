"""Networks from timm, and their published weights."""

import logging

# timm narrates each load, and calls the layers that were left out missing.
logging.getLogger("timm").setLevel(logging.ERROR)
