# yaml-language-server: $schema=../docs/workflow.schema.json
# graphflow run --workflow examples/research-review-write.yaml --input '{"topic": "how tax is computed"}'
name: research-review-write
executor: model
state:
  topic: {}
  objection: { default: "" }
limits: { maxTokens: 60000, maxToolRounds: 4, maxContextTokens: 8000, maxReplyTokens: 300 }
tools:
  history:
    description: Lists the latest commits that changed a file.
    command: [git, log, --oneline, -n, "5", "--", "{{ path }}"]
    parameters: { path: The file's path. }
roles:
  researcher: { instructions: Find out what the code really does., tools: [context, read, history], memory: run }
  reviewer: { instructions: Approve notes that answer the topic. Otherwise say what they lack., tier: economy, tools: [] }
  writer: { instructions: Write one clear paragraph., tools: [] }
nodes:
  - id: research
    role: researcher
    context: "{{ topic }}"
    prompt: "Research {{ topic }}, or say NOTHING if the code has none of it. {{ objection }}"
    set: { notes: output }
  - id: review
    role: reviewer
    dependsOn: [research]
    context: false
    retry: { count: 1 }
    prompt: "Review these notes on {{ topic }}: {{ notes }}"
    schema:
      type: object
      required: [approved]
      properties: { approved: { type: boolean }, objection: { type: string, maxLength: 300 } }
    set: { objection: "output.objection | default('')" }
  - id: write
    role: writer
    context: false
    prompt: "Write up: {{ notes }}"
    onError: { fallback: plain }
    set: { article: output }
  - { id: plain, kind: set, set: { article: notes } }
edges:
  - { from: review, to: research, when: not output.approved, maxIterations: 3, onLimit: continue, weight: 0.3 }
  - { from: review, to: write, weight: 0.7 }
hooks:
  - node: research
    when: output == "NOTHING"
    edits: [{ edit: stop, reason: Nothing was found. }]
output: article
