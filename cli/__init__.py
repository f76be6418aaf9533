"""The `hybrid-vrp` command: parse, call, print."""
