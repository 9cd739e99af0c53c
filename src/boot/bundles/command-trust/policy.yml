# `reins trust`.
- insert:
    - { id: trust-command, name: reins/cli/permissions/trust }
