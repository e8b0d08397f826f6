# A lead has several pages read at once, and cannot spend more than fifty cents doing so.
#
# It needs ANTHROPIC_API_KEY.
#
#   covey run --exec --allow fetch research_on_a_budget.yaml \
#     "Compare the job queues described at https://docs.nats.io and https://redis.io/docs"
#
# The flag lets the readers fetch pages. Without it, each fetch is denied.
# The readers share a smaller pot, so the lead always has something left to write its answer with.

budget:
  max_cost: 0.50
  max_time: 10m

budgets:
  reading:
    max_cost: 0.35

agents:
  lead:
    model: anthropic/claude-sonnet-5-6
    instruction: |
      Split the question into topics, most important first. Start a reader on each in one reply,
      with a timeout of 180 seconds, and wait for them. If an answer leaves a gap, send that reader
      a message rather than start another. Answer from what you have, and name any topic whose
      reader ran out of budget.
    sub_agents: [reader]
    toolsets:
      - type: background_agents

  reader:
    model: anthropic/claude-haiku-5-5
    description: Reads web pages to answer one question.
    instruction: Read at most four pages. Report what you found, with the address of each source.
    budgets: [reading]
    toolsets:
      - type: fetch
