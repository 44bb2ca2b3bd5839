"""`desk mcp`: the desk as an MCP server. It reads and it advises; no part of it can approve, act or send."""
