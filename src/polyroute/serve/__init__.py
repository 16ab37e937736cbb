"""The front ends that agents use: the MCP server, and the Hermes plugin's `delegate_task`."""
