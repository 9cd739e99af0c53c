# The editor's view of the disk, with its unsaved text, and its language servers.
- { id: disk, disabled: true }
- insert:
    - { id: disk-vscode, name: reins/editor/fs/plugin }
    - { id: lsp-vscode, name: reins/editor/lsp/plugin }
    - { id: tool-lsp, name: reins/capabilities/lsp/tool }
    - { id: lsp-feedback, name: reins/capabilities/lsp/feedback }
