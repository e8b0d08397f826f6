agents:
  root:
    model: main
    toolsets:
    - type: filesystem
    - type: shell
    - type: background_agents
    sub_agents:
    - lead
    - worker
  lead:
    model: main
    toolsets:
    - type: filesystem
    - type: shell
    - type: background_agents
    sub_agents:
    - worker
  worker:
    model: main
    toolsets:
    - type: filesystem
    - type: shell
models:
  main:
    provider: openai
    model: gpt-4o
