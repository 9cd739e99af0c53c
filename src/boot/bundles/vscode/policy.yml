# Permissions and terminals in the editor.
- { id: terminals, disabled: false }
- insert:
    - { id: editor-permissions, name: reins/editor/permissions/plugin }
    - { id: editor-terminals, name: reins/editor/shell/plugin }
