# Reviews every changed file, one task each, with no model deciding what to skip.
#
# It needs OPENAI_API_KEY.
#
#   git diff --name-only --diff-filter=d origin/main... >changed.txt &&
#     covey run --each changed.txt --max-cost 5 --json --last review_in_ci.yaml "Review {}" \
#       >review.jsonl &&
#     jq --slurp --exit-status 'all(.approved)' review.jsonl
#
# The list is a file because a pipe would hide a failure of git, as in a shallow clone. covey exits 3
# unless every file was reviewed with no call denied, and jq exits 1 unless every review approves.

agents:
  reviewer:
    model: openai/gpt-6.2-sol
    instruction: |
      Review the file that you are given. `git diff origin/main... -- FILE` shows what changed, and
      you may read other files to understand it. Report only faults that would matter in production.
    max_iterations: 15
    toolsets:
      - type: filesystem
        readonly: true
      - type: shell
    structured_output:
      name: review
      schema:
        type: object
        properties:
          file: {type: string}
          approved: {type: boolean}
          findings: {type: array, items: {type: string}}
        required: [file, approved, findings]
        additionalProperties: false

permissions:
  allow: ["shell:cmd=git diff origin/main... -- *"]
