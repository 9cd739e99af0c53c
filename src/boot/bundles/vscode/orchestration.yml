# Worktree sessions.
- insert:
    - { id: worktree-commands, name: reins/editor/worktrees/plugin }
