# What leaves the machine besides requests to a model: pages, searches and, if the user names an endpoint, telemetry.
- insert:
    - { id: proxy, name: reins/llm/http/plugin }
    - { id: web, name: reins/capabilities/web/plugin }
    - { id: web-search-brave, name: reins/capabilities/web/brave }
    - { id: tool-web, name: reins/capabilities/web/tools }
    - { id: command-feedback, name: reins/integrations/feedback/plugin }
    - { id: session-telemetry, name: reins/integrations/telemetry/plugin }
    - { id: session-telemetry-otel, name: reins/integrations/telemetry/otlp, disabled: true }
