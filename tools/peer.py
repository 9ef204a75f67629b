"""Runs codegraph, offline and in the foreground."""

from __future__ import annotations

import os

SETTINGS = {
    "DO_NOT_TRACK": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_NO_DOWNLOAD": "1",
    "CODEGRAPH_NO_DAEMON": "1",
}
ENVIRONMENT = os.environ | SETTINGS
