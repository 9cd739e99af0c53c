# MCP servers and hooks in the editor, and the tools of other extensions.
- insert:
    - { id: editor-mcp, name: reins/editor/mcp/plugin }
    - { id: editor-hooks, name: reins/editor/mcp/hook-notices }
    - { id: lm-tools, name: reins/editor/lm-tools/plugin }
