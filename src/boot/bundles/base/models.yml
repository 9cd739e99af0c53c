# Model providers, their keys, and retries.
- insert:
    - { id: llm, name: reins/llm/registry }
    - { id: credentials, name: reins/llm/credentials/registry }
    - { id: llm-deepseek, name: reins/llm/deepseek }
    - { id: llm-providers, name: reins/llm/providers/plugin }
    - { id: llm-replay, name: reins/llm/replay/plugin }
    - { id: llm-retry, name: reins/policy/retry }
    - { id: agent-default-model, name: reins/llm/selection/plugin }
