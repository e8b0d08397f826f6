# Plays the model for team.yaml. Each {{...}} quotes what a real tool or task returned, and `takes`
# slows a reply to a pace that can be watched. See docs/scripted-models.md.

lead:
  - steps:
      - say: I'll send five scouts through this checkout at once.
        takes: 400ms
        call:
          - run_background_agent: {agent: scout, task: Map the layout of src}
          - run_background_agent: {agent: scout, task: Measure the size of the code}
          - run_background_agent: {agent: scout, task: Count the tests}
          - run_background_agent: {agent: scout, task: Look through the manual}
          - run_background_agent: {agent: scout, task: Try to write SURVEY.md}
      - call:
          - wait_background_agents: {}
      - takes: 600ms
        say: |

          Here is what the scouts found.

          {{results.0.tasks.output}}

scout:
  - when: layout
    steps:
      - takes: 500ms
        call:
          - shell: {cmd: "ls src | paste -s -d ' '"}
      - takes: 700ms
        say: "- The modules are:\n  {{results.0}}"

  - when: size
    steps:
      - takes: 300ms
        call:
          - shell: {cmd: "grep -r -h '' src --include=*.c --include=*.h | wc -l"}
          - shell: {cmd: "grep -r -l '' src --include=*.c --include=*.h | wc -l"}
      - takes: 1500ms
        say: "- They are {{results.0}} lines of C in {{results.1}} files."

  - when: tests
    steps:
      - takes: 600ms
        call:
          - shell: {cmd: "grep -r '^def test_' tests --include=*.py | wc -l"}
          - shell: {cmd: "grep -r '^static void test_' tests/unit | wc -l"}
      - takes: 1600ms
        say: "- They are tested by {{results.0}} functions in Python and {{results.1}} in C."

  - when: manual
    steps:
      - takes: 400ms
        call:
          - read_file: {path: README.md, line: 3, limit: 1}
          - shell: {cmd: "ls docs | grep -c '[.]md$'"}
      - takes: 2200ms
        say: |
          - The manual has {{results.1}} pages, and the README begins:
            {{results.0}}

  - when: write
    steps:
      - takes: 900ms
        call:
          - write_file: {path: SURVEY.md, content: "Written by covey's demo.\n"}
      - takes: 600ms
        say: |
          - One scout tried to write a file, and was told:
            {{results.0}}
