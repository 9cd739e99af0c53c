# Seeing what the model was sent.
- insert:
    - { id: inspect-request, name: reins/editor/inspect/plugin }
