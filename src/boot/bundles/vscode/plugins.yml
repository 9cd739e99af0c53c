# Choosing an agent preset from the palette.
- insert:
    - { id: editor-presets, name: reins/editor/config/presets }
