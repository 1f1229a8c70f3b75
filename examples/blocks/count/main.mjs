import { json } from 'node:stream/consumers';

const { text } = await json(process.stdin);
console.log(JSON.stringify({ words: text.split(/\s+/).filter(Boolean).length }));
