# The team of the fan-out benchmark. The lead's window is large enough for every result.
providers:
  mock:
    base_url: ${env.BENCH_URL}/v1
    provider_opts: {context_size: 128000}

models:
  lead:
    provider: mock
    model: lead
    provider_opts: {context_size: 100000000}

agents:
  lead:
    model: lead
    sub_agents: [worker]
    toolsets:
      - type: background_agents
  worker:
    model: mock/worker
    toolsets:
      - type: think

flavors:
  # A lead that is given wave after wave of tasks, and must not grow with them.
  waves:
    models:
      lead:
        provider_opts: {context_size: 8000}
    agents:
      lead:
        num_history_items: 100
  worktrees:
    agents:
      worker:
        worktree: true
