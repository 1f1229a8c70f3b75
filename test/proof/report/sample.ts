import { createTwoFilesPatch } from 'diff';

const BEFORE = `export function total(items) {
  return items.reduce((sum, { price }) => sum + price, 0);
}
`;
const AFTER = `const FREE_SHIPPING_FROM = 5000;

export function total(items, coupon) {
  const sum = items.reduce((sum, { price, count }) => sum + price * count, 0);
  const discounted = coupon ? Math.round(sum * (1 - coupon.share)) : sum;
  if (discounted >= FREE_SHIPPING_FROM) return discounted;
  return discounted + 495;
}
`;

export const PATCH = `diff --git a/src/cart.js b/src/cart.js\n${createTwoFilesPatch('a/src/cart.js', 'b/src/cart.js', BEFORE, AFTER).replace(/^=+\n/, '')}`;

/** A report with every part. `said` wraps each text that an agent or a user wrote. */
export function sampleReport(said = (text) => text) {
  const file = said('src/cart.js');
  const test = (name, before = 'failed') => ({
    name: said(name),
    file: said('test/cart.test.js'),
    before,
    after: 'passed',
  });
  const mutant = (id, line, change, status, reason?) => ({ id, file, line, change: said(change), status, reason });
  const unit = (id, seconds, usd, title?) => ({ unit: id, title, state: 'done', ms: seconds * 1000, usd, sessions: 1 });
  const tests = [
    test('takes 10% off'),
    test('rounds to a cent'),
    test('ships free from $50'),
    test('counts each item'),
  ];
  const names = tests.map(({ name }) => name);
  return {
    title: said('feature/007-coupons → main'),
    standing: 'waiting for approval',
    proof: {
      verdict: 'flagged',
      evidence: 'tests',
      base: '1a2b3c4d',
      head: '5e6f7a8b',
      diffstat: { files: 2, insertions: 7, deletions: 2 },
      gates: [{ name: 'test', command: said('npm test'), passed: true }],
      flags: [
        {
          kind: 'test',
          message: said('an older test was changed, undeclared: "an empty cart is free"'),
          diff: said('-  expect(total([])).toBe(0);\n+  expect(total([])).toBe(495);'),
        },
      ],
      criteria: [
        {
          id: said('AC-1'),
          text: said('A coupon takes its share off the total.'),
          proved: true,
          tests: names.slice(0, 2),
        },
        { id: said('AC-2'), text: said('Shipping is free from $50.'), proved: true, tests: names.slice(2, 3) },
      ],
      tests,
      keptTests: 112,
      revised: [
        { file: said('test/till.test.js'), tests: [said('prints the total')], reason: said('Charge for shipping') },
      ],
      mutants: [
        mutant('M1', 4, 'price * count → price + count', 'killed'),
        mutant('M2', 5, 'coupon → false', 'killed'),
        mutant('M3', 6, 'discounted >= FREE_SHIPPING_FROM → discounted > FREE_SHIPPING_FROM', 'survived'),
        mutant('M4', 1, '5000 → 5001', 'dismissed', said('The same boundary as M3.')),
        mutant('M5', 7, 'discounted + 495 → discounted - 495', 'killed'),
        mutant('M6', 5, '1 - coupon.share → 1 + coupon.share', 'killed'),
      ],
      leftOut: [{ what: said('t3 Describe coupons in the README'), why: said('docs only') }],
      notes: [],
    },
    change: {
      base: '1a2b3c4d',
      head: '5e6f7a8b',
      commits: [{ id: '5e6f7a8', subject: said('Apply coupons') }],
      files: [
        { path: said('logo.png'), insertions: 0, deletions: 0, binary: true },
        { path: file, insertions: 7, deletions: 2, binary: false },
      ],
    },
    run: {
      verified: true,
      flags: [],
      gates: [],
      criteria: [],
      unchecked: [],
      notes: [],
      leftOut: [],
      review: said('Mind the rounding: half a cent goes up, and the till rounds it down.\n\n**Result:** pass'),
      timeline: [
        unit('plan', 48, 0.21),
        unit('red-tests', 95, 0.34),
        unit('task:t1', 160, 0.52, said('Apply coupons')),
        unit('verification', 70, 0.28),
      ],
    },
  };
}
