"""The HTTP API and its page. Needs the `server` extra."""
