# One task in a terminal.
- insert:
    - { id: headless, name: reins/cli/headless/plugin }
    - { id: mentions, name: reins/context/mentions/plugin }
