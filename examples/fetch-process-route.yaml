# yaml-language-server: $schema=../docs/workflow.schema.json
# graphflow run --workflow examples/fetch-process-route.yaml --input '{"word": "TODO"}'
# It needs git, and graphflow on PATH. It asks no model.
name: fetch-process-route
state:
  word: {}
  found: { reducer: sum }
servers:
  graph: { command: [graphflow, mcp] }
nodes:
  - id: lines
    kind: tool
    command: [git, grep, --fixed-strings, -e, "{{ word }}"]
    # git grep fails when nothing matches.
    onError: continue
    set: { found: output | lines | length }
  - id: source
    kind: tool
    mcp: graph/graphflow_preview_context
    arguments: { query: "{{ word }}", maxTokens: 300 }
  - id: first
    kind: set
    join: any
    dependsOn: [lines, source]
    set: { started: true }
  - id: process
    kind: set
    dependsOn: [lines, source]
    route: "'none' if found == 0 else 'few' if found < 10 else 'many'"
  - { id: celebrate, kind: set, set: { verdict: "'Nothing has ' ~ word" } }
  - { id: list, kind: set, set: { verdict: nodes.lines.output } }
  - id: triage
    prompt: "{{ found }} lines have {{ word }}. Which three matter most?\n{{ nodes.source.output }}"
    context: false
    set: { verdict: output }
  - { id: report, kind: tool, dependsOn: [celebrate, list, triage], command: [cat], stdin: "{{ verdict }}" }
edges:
  - { from: process, to: celebrate, label: none }
  - { from: process, to: list, label: few }
  - { from: process, to: triage, label: default }
output: report
