"""Networks from timm, and their published weights."""

import logging

# timm logs each load, and reports the layers that were left out as missing.
logging.getLogger("timm").setLevel(logging.ERROR)
