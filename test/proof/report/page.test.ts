import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../../src/host/process/programs.ts';
import { reportHtml } from '../../../src/proof/report/html.ts';
import { missing } from '../../player/rig.ts';
import { scratchMachine } from '../../support/machine.ts';
import { PATCH, sampleReport } from './sample.ts';

describe.skipIf(missing('chromium'))('the page in a browser', () => {
  let browser: Browser;
  let machine: ReturnType<typeof scratchMachine>;
  beforeAll(async () => {
    machine = scratchMachine();
    const args = ['--disable-gpu', '--disable-quic'];
    browser = await chromium.launch({ executablePath: findProgram('chromium'), env: machine.env, args });
  });
  afterAll(async () => {
    await browser?.close();
    machine.remove();
  });

  async function open(report, { patch = PATCH, ...options } = {}) {
    const page = await browser.newPage({ offline: true, ...options });
    onTestFinished(() => page.close());
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.setContent(reportHtml([{ report, patch }]));
    return Object.assign(page, { asked: requests });
  }

  test('shows each criterion with its tests, red then green', async () => {
    const page = await open(sampleReport());
    const criterion = page.getByRole('region', { name: 'Criteria' }).getByRole('listitem').first();
    expect(await criterion.innerText()).toMatch(/AC-1.*red → green takes 10% off.*red → green rounds to a cent/s);
  });

  test('leads from a surviving mutant to its line in the diff', async () => {
    const page = await open(sampleReport());
    await page.getByRole('link', { name: 'src/cart.js:6' }).click();
    expect(await page.locator('.row:has(:target)').innerText()).toMatch(/^6\s+\+\s+if \(discounted >=.*M3 survived/s);
    expect(await page.locator('.row.killed').count()).toBe(3);
  });

  test('a long file is cut short, but not at its mutants', async () => {
    const report = sampleReport();
    report.proof.mutants[2].line = 4000;
    const lines = Array.from({ length: 5000 }, (_, index) => `+line ${index + 1}\n`).join('');
    const page = await open(report, { patch: `--- /dev/null\n+++ b/src/cart.js\n@@ -0,0 +1,5000 @@\n${lines}` });
    expect(await page.locator('.row.survived').innerText()).toContain('line 4000');
    expect(await page.locator('.row').count()).toBeLessThan(1000);
  });

  test("an agent's text stays text, and nothing is fetched", async () => {
    const markup = '"></code></pre></title><img src="picture.png"><script>document.title="ran"</script>';
    const page = await open(
      sampleReport((text) => (text === 'src/cart.js' ? text : text + markup)),
      { patch: PATCH.replace('495', markup) },
    );
    expect(await page.locator('img, script').count()).toBe(0);
    expect(await page.getByRole('blockquote').innerText()).toContain(markup);
    expect(await page.locator('.row').last().locator('..').innerText()).toContain(markup);
    expect(page.asked).toEqual([]);
  });

  test('fits a phone, however long its words', async () => {
    const report = sampleReport((text) => (text === 'src/cart.js' ? text : text + 'x'.repeat(120)));
    const page = await open(report, { viewport: { width: 360, height: 740 } });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  });

  test.for(['light', 'dark'])('follows a reader who prefers %s', async (colorScheme) => {
    const page = await open(sampleReport(), { colorScheme });
    const [paper, ink] = await page.evaluate(
      `['backgroundColor', 'color'].map((name) => Number(getComputedStyle(document.body)[name].match(/\\d+/)[0]))`,
    );
    expect(colorScheme === 'light' ? paper - ink : ink - paper).toBeGreaterThan(180);
  });
});
