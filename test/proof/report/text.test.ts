import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { reportMarkdown } from '../../../src/proof/report/markdown.ts';
import { reportText } from '../../../src/proof/report/terminal.ts';
import { sampleReport } from './sample.ts';

const plain = { columns: 80, color: false };

test('the terminal report leads with the verdict and the figures, then what needs a look', () => {
  expect(reportText(sampleReport(), plain)).toMatchInlineSnapshot(`
    "! Flagged  feature/007-coupons → main · waiting for approval
      2 of 2 criteria proved · 4 tests red → green · 4 of 6 mutants killed ·
      +7 -2 in 2 files · $1.35 in 6m 13s

    Flagged: an older test was changed, undeclared: "an empty cart is free"
      │ -  expect(total([])).toBe(0);
      │ +  expect(total([])).toBe(495);

    Gates
      ✓ test  npm test

    Criteria
      ✓ AC-1  A coupon takes its share off the total.
          red → green  takes 10% off  test/cart.test.js
          red → green  rounds to a cent  test/cart.test.js
      ✓ AC-2  Shipping is free from $50.
          red → green  ships free from $50  test/cart.test.js

    Other tests  112 older tests still pass
      red → green  counts each item  test/cart.test.js

    Revised tests
      · test/till.test.js  Charge for shipping
          prints the total

    Mutants  4 killed, 1 survived, 1 dismissed; no test noticed these
      ! M3  discounted >= FREE_SHIPPING_FROM → discounted > FREE_SHIPPING_FROM
            src/cart.js:6
      · M4  5000 → 5001  src/cart.js:1
          dismissed: The same boundary as M3.

    Review
      │ Mind the rounding: half a cent goes up, and the till rounds it down.
      │
      │ **Result:** pass

    Left out
      · t3 Describe coupons in the README  docs only

    Changes
      logo.png  binary
      src/cart.js  +7 -2

    Commits
      5e6f7a8  Apply coupons

    Timeline  $1.35 in 4 sessions
      ✓ plan          48s · $0.21
      ✓ red-tests     1m 35s · $0.34
      ✓ task:t1       Apply coupons  2m 40s · $0.52
      ✓ verification  1m 10s · $0.28"
  `);
});

test('no line is wider than a narrow terminal', () => {
  const text = reportText(
    sampleReport((text) => `${text} ${'語'.repeat(30)}`),
    { columns: 50, color: true },
  );
  expect(Math.max(...text.split('\n').map((line) => stringWidth(line)))).toBeLessThanOrEqual(50);
});

test("an agent's text can neither steer the terminal nor pass for a line of cplat's", () => {
  const text = reportText(
    sampleReport((text) => `${text}\x1b[2J\x07\r\nFlagged: forged`),
    plain,
  );
  expect(text).not.toMatch(/[^\P{Cc}\n]/u);
  expect(text.match(/^Flagged:/gm)).toHaveLength(1);
});

test("an agent's text adds no markup, mention or reference to the Markdown", async () => {
  const pieces = [
    '`',
    '```',
    '\n',
    '\r\n',
    ' ',
    '\\',
    '*a*',
    '# ',
    '1. ',
    '---',
    '@team',
    'Closes #1',
    '<img src=x>',
    '[a](b)',
    'https://a.example',
    '</details>',
    '&amp;',
  ];
  const render = (report) =>
    new MarkdownIt({ html: true, linkify: true })
      .render(reportMarkdown(report))
      .replace(/<code[^>]*>[^<]*<\/code>/g, '');
  const tagsOf = (page) => page.match(/<(?!\/?(p|br)>)[^>]*>/g);
  const clean = tagsOf(render(sampleReport()));
  const property = fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
    const page = render(sampleReport((text) => `${parts.join('')}${text}${parts.join('')}`));
    expect(tagsOf(page)).toEqual(clean);
    expect(page).not.toMatch(/@team|#1/);
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

test("a huge report fits in a pull request's body, and keeps its flags and its spend", () => {
  const report = sampleReport((text) => `${text} ${'long '.repeat(500)}`);
  report.proof.criteria = Array(500).fill(report.proof.criteria[0]);
  const markdown = reportMarkdown(report);
  expect(markdown.length).toBeLessThan(61_000);
  expect(markdown).toMatch(/an older test was changed.*and \d+ more.*\$1\.35 in 4 sessions/s);
});
