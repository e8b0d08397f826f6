# The team that scripts/demo runs: a lead surveys this checkout with five tasks at once.
#
# The model is a script, so no key is needed; the tasks, tools and rules are real.
# To use a real model instead:
#
#   ANTHROPIC_API_KEY=... scripts/demo --model anthropic/claude-sonnet-5-6
#   OPENAI_API_KEY=...    scripts/demo --model openai/gpt-6.2-sol

models:
  script:
    provider: scripted
    model: script.yaml
    # Made up, so that there are a context share and a cost to watch. Nothing is billed.
    provider_opts: {context_size: 4000}
    cost: {input: 3, output: 15}

agents:
  lead:
    model: script
    welcome_message: >-
      Without `--model`, a script plays the model, at a made-up price. The tasks, tools and rules
      are real.
    instruction: |
      Survey the repository in the working directory. Give each question to a scout of its own,
      all at once: its layout, its size, its tests, its manual, and whether the scouts may write
      a file called SURVEY.md. Then answer briefly from their results.
    sub_agents: [scout]
    toolsets:
      - type: background_agents

  scout:
    model: script
    description: Answers one question about the repository.
    instruction: |
      Answer in a line or two, from what your tools show. Of shell commands, you may use
      cat, cut, grep, ls, paste and wc.
    toolsets:
      - type: filesystem
      - type: shell

# Reading files needs no rule. Nothing here allows a write, so the task that tries one is denied.
permissions:
  allow:
    - shell:cmd=cat *
    - shell:cmd=cut *
    - shell:cmd=grep *
    - shell:cmd=ls *
    - shell:cmd=paste *
    - shell:cmd=wc *
