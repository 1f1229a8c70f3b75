input: { text: "one  two\nthree" }
output: { words: 3 }
