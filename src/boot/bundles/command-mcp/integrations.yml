# `reins mcp`.
- insert:
    - { id: mcp-command, name: reins/cli/mcp/plugin }
