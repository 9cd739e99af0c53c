# MCP servers, and hooks in Claude Code's format.
- insert:
    - { id: mcp, name: reins/integrations/mcp/plugin }
    - { id: hooks, name: reins/integrations/hooks/plugin }
