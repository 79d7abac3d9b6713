"""Lets another program be the Policy: a Python script, a pytest test, or an assistant over MCP."""
