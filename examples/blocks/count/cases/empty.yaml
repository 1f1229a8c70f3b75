input: { text: "" }
output: { words: 0 }
