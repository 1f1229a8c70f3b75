// A feature of any number of tasks, in a project whose files are of ordinary size. Each task adds a function to one of
// the modules, lists it in the index, and has a test file with four examples.
import { write } from '../../test/support/shop.ts';
import { range } from '../report.ts';

export const FEATURE = '020-charges';
export const FEATURE_DIR = `docs/specs/${FEATURE}`;
const TASKS_PER_MODULE = 4;

const charge = (name: string, n: number) => `
/** The ${name} of an order, in cents: ${n + 1} for each item, and nothing once the order has ${n + 10} items. */
function ${name}(order) {
  const items = countItems(order);
  if (items >= ${n + 10}) return 0;
  return items * ${n + 1};
}
exports.${name} = ${name};
`;

const testOf = (name: string, n: number, id = '') => `const { equal } = require('node:assert/strict');
const { test } = require('node:test');
const { ${name} } = require('../lib/index.js');

const order = (quantity) => ({ lines: [{ sku: 'A', quantity }] });

test('${id}${name} is charged for each item', () => {
  equal(${name}(order(1)), ${n + 1});
  equal(${name}(order(3)), ${3 * (n + 1)});
});

test('${id}${name} is waived for a large order', () => {
  equal(${name}(order(${n + 9})), ${(n + 9) * (n + 1)});
  equal(${name}(order(${n + 10})), 0);
});`;

export function feature(count: number) {
  const modules = range(Math.ceil(count / TASKS_PER_MODULE));
  const tasks = range(count).map((index) => {
    const [n, module] = [index + 1, `charges${Math.floor(index / TASKS_PER_MODULE)}.js`];
    const [name, id, test] = [`surcharge${n}`, `AC-020.${n}`, `test/surcharge${n}.test.js`];
    const listing = `exports.${name} = require('./${module}').${name};`;
    return {
      ...{ n, id, test, title: `Add ${name}`, files: [`lib/${module}`, 'lib/index.js'] },
      wish: `\`${name}(order)\`, exported from the index, gives ${n + 1} cents for each item of the order. It gives 0 once the order has ${n + 10} items or more.`,
      writeTest: write(test, testOf(name, n, `${id} `)),
      writeCode: `cat >> lib/${module} <<'END'\n${charge(name, n)}END\necho "${listing}" >> lib/index.js\n`,
    };
  });
  const older = (prefix: string, length: number) =>
    range(length)
      .map((n) => charge(`${prefix}${n}`, n))
      .join('');
  const header = "const { countItems } = require('./order.js');\n";
  const files = {
    'lib/order.js': `const countItems = ({ lines }) => lines.reduce((sum, { quantity }) => sum + quantity, 0);\nexports.countItems = countItems;\n${older('handling', 12)}`,
    'lib/index.js': "exports.handling0 = require('./order.js').handling0;\n",
    'test/handling.test.js': `${testOf('handling0', 0)}\n`,
    ...Object.fromEntries(modules.map((m) => [`lib/charges${m}.js`, header + older(`levy${m}_`, 10)])),
    [`${FEATURE_DIR}/spec.md`]: `# Surcharges\n\n${tasks.map(({ id, wish }) => `- **${id}** ${wish}\n`).join('')}`,
  };
  /** What any session must have seen to follow the project's habits. */
  const background = ['lib/order.js', 'test/handling.test.js'];
  const entries = tasks.map(
    ({ n, id, title, files: own, test }) =>
      `  - id: t${n}\n    title: ${title}\n    covers: [${id}]\n    files: [${own.join(', ')}]\n    check: node --test ${test}\n`,
  );
  return { tasks, files, background, plan: `---\nread: [${background.join(', ')}]\ntasks:\n${entries.join('')}---` };
}
