# The subcommands that list, search and archive.
- insert:
    - { id: sessions-history, name: reins/cli/history/plugin }
