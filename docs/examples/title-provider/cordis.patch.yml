# There is room for one title provider.
- { id: session-title-llm, disabled: true }
- insert:
    - { id: first-line-title, name: ./first-line.ts }
