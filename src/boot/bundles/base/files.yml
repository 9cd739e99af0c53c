# Reading, searching and changing files. `fs` gives text over the bytes of `disk`.
- insert:
    - { id: disk, name: reins/capabilities/fs/node }
    - { id: fs, name: reins/capabilities/fs/plugin }
    - { id: fs-observation-policy, name: reins/capabilities/fs/observation }
    - { id: tool-fs, name: reins/capabilities/fs/tools }
