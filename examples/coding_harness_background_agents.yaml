# One orchestrator hands work to Claude Code and to Codex at the same time.
#
# It needs ANTHROPIC_API_KEY, and both CLIs installed and logged in; `covey doctor` checks.
# From the project that they are to work on:
#
#   covey run --exec --safety balanced \
#     --allow 'write_file:path=./*' --allow 'edit_file:path=./*' \
#     coding_harness_background_agents.yaml "Add a health endpoint, and a page that shows it"
#
# These flags let both CLIs read, and change files inside the project. Without them every write is
# denied and listed on the task's receipt. For the tests, add one like --allow 'shell:cmd=make test*'.

agents:
  root:
    model: anthropic/claude-sonnet-5-6
    description: Splits a change between two coding CLIs.
    instruction: |
      Split the request into parts that touch different files. Start claude-coder on the frontend
      and codex-coder on the backend in one reply, and tell each what the other will provide. Then
      wait for both. Report what each changed, and every call that was denied.
    sub_agents: [claude-coder, codex-coder]
    toolsets:
      - type: background_agents

  claude-coder:
    description: Claude Code. Give it the frontend.
    instruction: Change only the files that your task is about. End with a list of what you changed.
    harness:
      type: claude-code
      effort: medium

  codex-coder:
    description: Codex. Give it the backend.
    instruction: Change only the files that your task is about. End with a list of what you changed.
    harness:
      type: codex
