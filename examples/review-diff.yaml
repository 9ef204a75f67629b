# yaml-language-server: $schema=../docs/workflow.schema.json
# graphflow run --workflow examples/review-diff.yaml --executor claude --input '{"base": "main"}'
# With no --executor, its tasks wait for the agent that you are talking to.
name: review-diff
state:
  base: { default: HEAD }
limits: { maxConcurrency: 4 }
nodes:
  - id: impact
    kind: tool
    query: impact
    arguments: { diff: "{{ base }}", maxTokens: 50000 }
    set:
      affected: (output.definitions or [{}])[0].results | default([]) | rejectattr('kind', 'eq', 'file') | list
      tests: (output.definitions or [{}])[0].tests | default([]) | map(attribute='path') | unique | list
  - id: changed
    kind: tool
    command: [git, diff, --name-only, --relative, --end-of-options, "{{ base }}"]
    set: { files: output | lines }
  - id: review
    kind: flow
    flow: module
    dependsOn: [impact, changed]
    each: affected | map(attribute='path') | reject('in', tests) | unique | list
    input:
      changed: files
      users: affected | selectattr('path', 'eq', item) | map(attribute='name') | list
    set: { reviews: output }
  - id: test
    kind: tool
    command: [node, --test, --] # Put your test runner here.
    args: tests
    onError: continue
  - id: repair
    writes: ["{{ files }}"]
    prompt: |
      Repair the change to {{ files | join(', ') }}, so that its tests pass. They say:
      {{ nodes.test.error }}
      The reviews: {{ reviews | join('\n') }}
edges:
  - { from: review, to: test, when: tests }
  - { from: test, to: repair, when: error }
  - { from: repair, to: test, maxIterations: 4 }
workflows:
  module:
    nodes:
      - id: read
        context: "{{ users | join(' ') }}"
        prompt: "{{ changed | join(', ') }} changed. Does {{ users | join(', ') }} in {{ item }} still work? Change nothing."
output: reviews
