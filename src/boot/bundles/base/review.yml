# Recording what sessions do to files, so that it can be rewound.
- insert:
    - { id: file-history, name: reins/review/plugin }
