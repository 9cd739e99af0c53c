# The Agent Client Protocol on stdin and stdout, for other editors.
- insert:
    - { id: acp, name: reins/cli/acp/plugin }
    - { id: mentions, name: reins/context/mentions/plugin }
- { id: mcp, config: { perFolder: true } }
