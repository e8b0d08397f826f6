# The team of background_agents.yaml, with its search server run directly and not in a container.
#
# It needs OPENAI_API_KEY, and uv, whose `uvx` downloads the server on first use;
# `covey doctor background_agents_without_docker.yaml` checks both.
#
#   covey run --exec --allow 'mcp:duckduckgo:*' \
#     background_agents_without_docker.yaml "Compare NATS, Kafka and Redis Streams as a job queue"
#
# The flag lets the researchers call the search server's tools. Without it, a tool that the server
# does not mark as read-only is denied and listed on the task's receipt.

agents:
  coordinator:
    model: openai/gpt-6.2-sol
    description: Splits a question into topics and combines the findings.
    instruction: |
      Split the question into topics that can be researched apart. Start a researcher on each in
      one reply, and tell it what to find out. Then wait for all of them. Answer from their
      findings, keep their links, and name any topic whose research failed.
    sub_agents: [researcher]
    toolsets:
      - type: background_agents
      - type: think

  researcher:
    model: openai/gpt-6.2-sol
    description: Searches the web to answer one question.
    instruction: |
      Search for your topic and read the best pages. Report what you found in a few paragraphs,
      with the address of each source. If you could not search, say so and do not guess.
    toolsets:
      - type: mcp
        ref: duckduckgo

mcps:
  duckduckgo:
    command: uvx
    args: [duckduckgo-mcp-server]
