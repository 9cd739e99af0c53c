# In the editor there is always someone to ask.
- insert:
    - { id: tool-ask-user, name: reins/agent/questions/tool }
