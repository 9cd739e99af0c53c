# A window lives long enough to keep the cache current.
- id: session-projection-cache
  config: { writeEveryEvents: 200, writeIntervalMs: 5000 }
- insert:
    - { id: sessions-tree, name: reins/editor/tree/plugin }
