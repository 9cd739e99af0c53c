# Time and memory in a long run.
- insert:
    - { id: engine-tuning, name: reins/cli/engine-tuning }
