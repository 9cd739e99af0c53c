# What users bring: agent presets, skills and prompt files.
- insert:
    - { id: agent-presets, name: reins/orchestration/presets/plugin }
    - { id: skills, name: reins/context/skills/plugin }
