# Following the workspace as it changes, and recording what sessions do to files, so that it can be rewound.
- insert:
    - { id: tracker, name: reins/capabilities/tracker/plugin }
    - { id: file-history, name: reins/review/plugin }
