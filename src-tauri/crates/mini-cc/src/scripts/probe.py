"""Prints where this interpreter and its libraries are."""

import json
import sys

print(
    json.dumps(
        {
            "program": sys.executable,
            "version": sys.version.split()[0],
            "prefixes": [sys.prefix, sys.base_prefix],
            "libraries": [path for path in sys.path if path],
        }
    )
)
