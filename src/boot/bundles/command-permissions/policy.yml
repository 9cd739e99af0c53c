# `reins permissions`.
- insert:
    - { id: permissions-command, name: reins/cli/permissions/rules }
