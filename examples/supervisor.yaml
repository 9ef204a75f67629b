# yaml-language-server: $schema=../docs/workflow.schema.json
# graphflow run --workflow examples/supervisor.yaml --input '{"request": "Is checkout safe?"}'
name: supervisor
executor: model
state:
  request: {}
  style: { remember: true }
  findings: { reducer: append }
roles:
  analyst: { instructions: Answer from the code that you are shown., tools: [] }
nodes:
  - id: clarify
    kind: set
    route: "'known' if style else 'ask'"
  - id: ask
    kind: wait
    question: How do you like your answers, brief or thorough?
    schema: { enum: [brief, thorough] }
    set: { style: output }
  - id: supervise
    role: analyst
    context: false
    prompt: "Which specialists does this need? None, if it is not about the code. {{ request }}"
    schema:
      type: object
      required: [route]
      properties:
        route: { type: array, items: { enum: [design, security, tests] } }
  - { id: design, kind: flow, flow: specialist, input: { field: "'design'", request: request }, set: { findings: output } }
  - { id: security, kind: flow, flow: specialist, input: { field: "'security'", request: request }, set: { findings: output } }
  - { id: tests, kind: flow, flow: specialist, input: { field: "'tests'", request: request }, set: { findings: output } }
  - id: synthesise
    role: analyst
    dependsOn: [design, security, tests]
    context: false
    prompt: |
      Give a {{ style }} answer to: {{ request }}
      {% for finding in findings %}- {{ finding }}
      {% endfor %}
edges:
  - { from: clarify, to: ask, label: ask }
  - { from: clarify, to: supervise, label: known }
  - { from: ask, to: supervise }
  - { from: supervise, to: design, label: design }
  - { from: supervise, to: security, label: security }
  - { from: supervise, to: tests, label: tests }
hooks:
  - node: supervise
    when: not output.route
    edits: [{ edit: stop, reason: The request is not about the code. }]
workflows:
  specialist:
    nodes:
      - { id: look, role: analyst, context: "{{ request }}", prompt: "As a specialist in {{ field }}: {{ request }}" }
    output: field ~ ' - ' ~ nodes.look.output
output: synthesise
