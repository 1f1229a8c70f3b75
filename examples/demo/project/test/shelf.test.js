import { deepEqual } from 'node:assert/strict';
import { test } from 'node:test';
import { runningLow } from '../src/shelf.js';

test('fewer than two is low', () => {
  const rice = { name: 'rice', count: 1 };
  deepEqual(runningLow([rice, { name: 'salt', count: 2 }]), [rice]);
});
