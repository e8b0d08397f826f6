# Claude Code and Codex change one repository at the same time, each in its own git worktree, and
# the lead merges their work into your checkout.
#
# It needs ANTHROPIC_API_KEY, and both CLIs logged in. Run it in a repository that has a commit:
#
#   covey run --exec coding_in_worktrees.yaml "Add a --verbose flag, and document the others"
#
# The coders may change files and run the commands that only read. To let them test their work,
# add a rule such as --allow 'shell:cmd=npm test*'.

agents:
  root:
    model: anthropic/claude-sonnet-5-6
    safety: balanced
    instruction: |
      Split the request into parts that touch different files, and start a coder on each. Name files
      by their path in the repository. Wait for the coders, read their receipts, and merge the work
      of each that completed. If a merge conflicts, start a new coder on that part: it will begin
      from what is merged already. End by saying what was merged and what was not.
    sub_agents: [claude, codex]
    toolsets:
      - type: background_agents
      - type: filesystem
        readonly: true
    hooks:
      # Runs in each new worktree, which has only the committed files.
      worktree_create:
        - type: command
          name: install packages
          command: "! test -f package-lock.json || npm ci"
          timeout: 600
          on_error: block

  claude:
    description: Makes one change to the code, with Claude Code.
    worktree: true
    harness: {type: claude-code}

  codex:
    description: Makes one change to the code, with Codex.
    worktree: true
    harness: {type: codex}

permissions:
  allow: [write_file, edit_file, merge_background_agent]
