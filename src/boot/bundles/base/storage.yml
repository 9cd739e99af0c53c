# Keeping session logs, shared data and blobs.
- insert:
    - { id: storage, name: reins/storage/plugin }
    - { id: session-persistence-jsonl, name: reins/storage/jsonl/plugin }
    - { id: session-persistence-sqlite, name: reins/storage/sqlite/plugin, disabled: true }
    - { id: session-checkpoint-policy, name: reins/policy/checkpoints }
    - { id: session-transfer, name: reins/history/transfer/plugin }
