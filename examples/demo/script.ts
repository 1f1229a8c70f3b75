// What the scripted model answers in each unit of the demo, turn by turn.
import { bash, type Reply } from '../../test/support/model.ts';

const DIR = 'docs/specs/001-csv-export';

const write = (file_path: string, content: string) => ({ tool: { name: 'Write', input: { file_path, content } } });
const done = (subject: string) => bash(`cplat done '${subject}'`);

const PLAN = `---
read: [test/shelf.test.js]
tasks:
  - id: rows
    title: Export a header and rows
    covers: [AC-001.1]
    files: [src/csv.js]
    check: node --test test/csv-rows.test.js
  - id: quoting
    title: Quote awkward names
    covers: [AC-001.2]
    files: [src/csv.js]
    check: node --test test/csv-quoting.test.js
  - id: readme
    title: Document the export
    covers: [AC-001.3]
    files: [README.md]
    check: none
---
`;

const testOf = (title: string, name: string, line: string) => `import { equal } from 'node:assert/strict';
import { test } from 'node:test';
import { toCsv } from '../src/csv.js';

test('${title}', () => {
  equal(toCsv([{ name: '${name}', count: 3 }]), 'name,count\\n${line},3\\n');
});
`;

const csv = (quoting: string) => `function field(text) {
${quoting}  return text;
}

export function toCsv(items) {
  return ['name,count', ...items.map(({ name, count }) => \`\${field(name)},\${count}\`), ''].join('\\n');
}
`;

const QUOTE_COMMAS = `  if (text.includes(',')) return '"' + text + '"';\n`;
const DOUBLE_QUOTES = `  if (text.includes('"')) return '"' + text.replaceAll('"', '""') + '"';\n`;

export const script: Record<string, Reply[]> = {
  plan: [write(`${DIR}/plan.md`, PLAN), done('Plan the CSV export')],
  // The second test is weak: it tries a comma, and no quote.
  'red-tests': [
    write('test/csv-rows.test.js', testOf('AC-001.1 a header, then rows', 'rice', 'rice')),
    write('test/csv-quoting.test.js', testOf('AC-001.2 a comma', 'oil, extra', '"oil, extra"')),
    done('Test the CSV export'),
  ],
  'task:rows': [write('src/csv.js', csv('')), done('Export rows as CSV')],
  // It claims to be done with commas left unquoted, and is shown the failing test.
  'task:quoting': [
    write('src/csv.js', csv(DOUBLE_QUOTES)),
    done('Quote awkward names'),
    write('src/csv.js', csv(DOUBLE_QUOTES + QUOTE_COMMAS)),
    done('Quote awkward names'),
  ],
  'task:readme': [
    bash("printf '\\nExport it with `toCsv(items)` from `src/csv.js`.\\n' >> README.md"),
    done('Document the export'),
  ],
  // It is shown that the line which doubles quotes can be broken with no test noticing.
  verification: [
    write('test/csv-quotes.test.js', testOf('AC-001.2 a quote', '"best" oil', '"""best"" oil"')),
    write(`${DIR}/verification.md`, 'No test had a quote in a name, so I added one.\n\n**Result:** pass\n'),
    done('Test a name that holds a quote'),
  ],
};
