"""Networks from timm, and their published weights."""

import logging
import os

# The hub client would tell the hub more about this machine than a download needs.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# It narrates each load, and calls the layers that were left out missing.
logging.getLogger("timm").setLevel(logging.ERROR)
