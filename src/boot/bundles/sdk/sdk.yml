# JSON-RPC on stdin and stdout, for programs.
- insert:
    - { id: sdk-jsonrpc-server, name: reins/cli/sdk/plugin }
    - { id: mentions, name: reins/context/mentions/plugin }
- { id: session-projection-cache, disabled: true }
- { id: session-feed, disabled: true }
