# Organising long work.
- insert:
    - { id: tool-todo, name: reins/orchestration/todo/tool }
    - { id: subagent, name: reins/orchestration/subagents/plugin }
    - { id: code-runtime, name: reins/orchestration/code/plugin }
    - { id: workflow, name: reins/orchestration/workflow/plugin }
    - { id: goal, name: reins/orchestration/goal/plugin }
    - { id: schedule, name: reins/orchestration/schedule/plugin }
    - { id: tool-session-query, name: reins/orchestration/recall/tools }
    - { id: worktrees, name: reins/orchestration/worktrees/plugin }
