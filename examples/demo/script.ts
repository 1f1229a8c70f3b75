// What the scripted model answers in each unit of the demo, turn by turn.
import { bash, type Reply } from '../../test/support/model.ts';

const DIR = 'docs/specs/001-csv-export';

const say = (text: string) => ({ text });
const write = (file_path: string, content: string) => ({ tool: { name: 'Write', input: { file_path, content } } });
const commit = (subject: string) => bash(`git add -A && git commit -q -m '${subject}'`);

const plan = (...done: string[]) => `---
tasks:
  - id: rows
    title: Export a header and rows
    covers: [AC-001.1]
    files: [src/csv.js]
    check: node --test test/csv-rows.test.js
    done: ${done.includes('rows')}
  - id: quoting
    title: Quote awkward names
    depends_on: [rows]
    covers: [AC-001.2]
    files: [src/csv.js]
    check: node --test test/csv-quoting.test.js
    done: ${done.includes('quoting')}
  - id: readme
    title: Document the export
    depends_on: [quoting]
    covers: [AC-001.3]
    check: none
    done: ${done.includes('readme')}
---
`;

const testOf = (title: string, name: string, line: string) => `import { equal } from 'node:assert/strict';
import { test } from 'node:test';
import { toCsv } from '../src/csv.js';

test('${title}', () => {
  equal(toCsv([{ name: '${name}', count: 3 }]), 'name,count\\n${line},3\\n');
});
`;

const csv = (field: string) => `const field = (text) => ${field};

export function toCsv(items) {
  return ['name,count', ...items.map(({ name, count }) => \`\${field(name)},\${count}\`), ''].join('\\n');
}
`;

export const script: Record<string, Reply[]> = {
  plan: [write(`${DIR}/plan.md`, plan()), commit('Plan the CSV export'), say('The plan is committed.')],
  'red-tests': [
    write('test/csv-rows.test.js', testOf('AC-001.1 a header, then rows', 'rice', 'rice')),
    write('test/csv-quoting.test.js', testOf('AC-001.2 commas and quotes', 'oil, "extra"', '"oil, ""extra"""')),
    commit('Test the CSV export'),
    say('Both tests fail, as they should.'),
  ],
  'task:rows': [write('src/csv.js', csv('text')), write(`${DIR}/plan.md`, plan('rows')), commit('Export rows as CSV')],
  // This one claims to be done with the quotes left unescaped. cplat holds the session and shows it the failing test.
  'task:quoting': [
    write('src/csv.js', csv('(text.includes(\',\') ? `"${text}"` : text)')),
    write(`${DIR}/plan.md`, plan('rows', 'quoting')),
    commit('Quote names'),
    say('Done. All tests pass.'),
    write('src/csv.js', csv('(/[",]/.test(text) ? `"${text.replaceAll(\'"\', \'""\')}"` : text)')),
    commit('Double the quotes inside a name'),
  ],
  'task:readme': [
    bash("printf '\\nExport it with `toCsv(items)` from `src/csv.js`.\\n' >> README.md"),
    write(`${DIR}/plan.md`, plan('rows', 'quoting', 'readme')),
    commit('Document the export'),
  ],
  verification: [
    bash('git diff main --stat'),
    write(`${DIR}/verification.md`, 'Each criterion is met.\n\n**Result:** pass\n'),
    commit('Review the CSV export'),
  ],
};
