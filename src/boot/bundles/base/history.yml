# What is known about sessions.
- insert:
    - { id: session-projection, name: reins/session/projections/registry }
    - { id: session-title, name: reins/history/title/plugin }
    - { id: session-title-llm, name: reins/history/title/llm }
    - { id: session-projection-cache, name: reins/history/cache/plugin }
    - { id: session-query-sqlite, name: reins/history/query/plugin }
    - { id: workspace, name: reins/history/workspace/plugin }
    - { id: session-feed, name: reins/history/feed/plugin }
