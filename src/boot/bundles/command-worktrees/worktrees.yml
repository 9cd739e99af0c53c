# `reins worktrees`.
- insert:
    - { id: worktrees-command, name: reins/cli/worktrees/plugin }
