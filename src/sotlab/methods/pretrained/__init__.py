"""Networks from timm, and their published weights."""

import os

# The hub client would tell the hub more about this machine than a download needs.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
