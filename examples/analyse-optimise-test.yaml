# yaml-language-server: $schema=../docs/workflow.schema.json
# graphflow run --workflow examples/analyse-optimise-test.yaml --input '{"target": "Cart.total"}'
# `graphflow workflow schedule` runs it every morning instead.
name: analyse-optimise-test
schedule: daily@09:00
executor: model
state:
  target: {}
limits: { maxConcurrency: 2, timeout: 30m, maxCost: 1.0 }
roles:
  lead:
    instructions: Sum up what your specialists found, the most important first.
    tools: []
    subRoles: [speed, safety]
  speed: { instructions: Look for work that is wasted., tier: economy, tools: [] }
  safety: { instructions: Look for input that breaks it., tier: economy, tools: [] }
nodes:
  - id: callers
    kind: tool
    query: callers
    arguments: { target: "{{ target }}" }
  - id: analyse
    role: lead
    dependsOn: [callers]
    context: "{{ target }}"
    prompt: |
      Analyse `{{ target }}`.
      {{ nodes.callers.output.text }}
  - id: document
    dependsOn: [analyse]
    tier: economy
    writes: [NOTES.md]
    prompt: "Describe `{{ target }}` in NOTES.md: {{ nodes.analyse.output }}"
  - id: optimise
    dependsOn: [analyse]
    priority: 10
    timeout: 5m
    retry: { count: 2, backoff: 1s }
    writes: ["{{ nodes.callers.output.definitions[0].path }}"]
    prompt: "Optimise `{{ target }}`: {{ nodes.analyse.output }}"
  - id: test
    kind: tool
    dependsOn: [optimise, document]
    # Lets a watcher's build finish first.
    schedule: after:5s
    command: [git, diff, --check] # Put your tests here.
output: analyse
