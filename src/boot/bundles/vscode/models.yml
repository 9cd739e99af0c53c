# Keys in SecretStorage, the editor's own language models, and the pickers.
- insert:
    - { id: editor-models, name: reins/editor/models/plugin }
