# Runs offline:  cplat pipeline run examples/pipelines/shout.yaml --input name=world
id: shout
version: 1
inputs:
  name: { schema: { type: string, minLength: 1 }, default: world }
outputs:
  greeting: { schema: { type: string }, retention: 7d, from: "${{ steps.greet.text }}" }
scope:
  credentials: []
  network: []
  filesystem: { read: [], write: [] }
  privacy: public
contract: { timeout: 1m, heartbeat: 15s, cancellation: immediate }
steps:
  - id: greet
    block: file-template@v1
    with:
      template: "Hello, {{name}}!"
      values: { name: "${{ inputs.name }}" }
