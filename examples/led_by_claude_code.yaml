# Claude Code leads a Claude Code worker and a Codex worker. It needs no API key.
#
# Both CLIs must be installed and logged in; `covey doctor led_by_claude_code.yaml` checks that they
# run. With just one of them, give every agent its `type`. From the project that they are to work on:
#
#   covey run --safety balanced \
#     --allow 'write_file:path=./*' --allow 'edit_file:path=./*' \
#     led_by_claude_code.yaml "Add a health endpoint, and a page that shows it"
#
# These flags let the CLIs read, and change files inside the project. Without them a worker's writes
# are denied and listed on its receipt.

agents:
  root:
    description: Splits a change between two coding CLIs.
    instruction: |
      Change no file yourself. Split the request into parts that touch different files. Start
      claude-coder on the frontend and codex-coder on the backend, and tell each what the other will
      provide. Then wait for both. Report what each changed, and every call that was denied.
    harness:
      type: claude-code
    sub_agents: [claude-coder, codex-coder]

  claude-coder:
    description: Claude Code. Give it the frontend.
    instruction: Change only the files that your task is about. End with a list of what you changed.
    harness:
      type: claude-code

  codex-coder:
    description: Codex. Give it the backend.
    instruction: Change only the files that your task is about. End with a list of what you changed.
    harness:
      type: codex
