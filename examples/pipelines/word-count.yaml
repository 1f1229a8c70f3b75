# Uses the block in ../blocks/count:  cplat pipeline run examples/pipelines/word-count.yaml --input text="one two"
id: word-count
version: 1
inputs:
  text: { schema: { type: string } }
outputs:
  words: { schema: { type: integer }, retention: 7d, from: "${{ steps.count.words }}" }
scope: { privacy: internal }
contract: { timeout: 1m }
steps:
  - id: count
    block: count@v1
    with: { text: "${{ inputs.text }}" }
