import { expect, test } from 'vitest';
import { mentions } from '../../../src/host/text/mentions.ts';

test.each([
  "test('AC-007.1', run)",
  'It covers AC-007.1.',
  'AC-007.10 and AC-007.1: both',
  'def test_ac_007_1():',
  'fn ac_007_1_totals() {',
  'func TestAC007_1Totals(t *testing.T) {',
  'func TestAc_007_1(t *testing.T) {',
  'ac-007-1.test.js',
  '检查AC-007.1通过',
])('%j mentions AC-007.1', (text) => {
  expect(mentions(text, 'AC-007.1')).toBe(true);
});

test.each([
  'AC-007.10',
  'AC-007.1.2',
  'AC-007.1a',
  'AC-007',
  'AC-0071',
  'AC-007x1',
  'MAC-007.1',
  'test_ac_007_10',
  'test_ac_007_1_2',
  'test_mac_007_1',
])('%j does not mention AC-007.1', (text) => {
  expect(mentions(text, 'AC-007.1')).toBe(false);
});

test('other ids are matched whole, and as text', () => {
  expect(mentions('item 2.1 works', '2.1')).toBe(true);
  expect(mentions('version 12.1 or 3.2.1', '2.1')).toBe(false);
  expect(mentions('anything', '.*')).toBe(false);
});
