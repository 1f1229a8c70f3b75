id: count
version: 1
description: Counts the words of a text.
run: [node, main.mjs]
input:
  type: object
  properties: { text: { type: string } }
  required: [text]
  additionalProperties: false
output:
  type: object
  properties: { words: { type: integer } }
  required: [words]
scope: { credentials: [], network: [], filesystem: { read: [], write: [] } }
