# `reins sessions`, and its subcommands that read or copy logs.
- insert:
    - { id: sessions-command, name: reins/cli/sessions/plugin }
    - { id: sessions-logs, name: reins/cli/sessions/logs }
