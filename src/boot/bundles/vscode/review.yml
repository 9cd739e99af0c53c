# Keep and Undo in the editor, rewind, and why a line is there.
- insert:
    - { id: review, name: reins/review/pending/plugin }
    - { id: editor-review, name: reins/editor/review/plugin }
