# Fork, export and import in the editor.
- insert:
    - { id: editor-transfer, name: reins/editor/transfer/plugin }
