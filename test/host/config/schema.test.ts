import { expect, test } from 'vitest';
import * as z from 'zod';
import { configFileSchema } from '../../../src/host/config/schema.ts';

test('the published JSON Schema is current (npm run schema rewrites it)', async () => {
  const schema = z.toJSONSchema(configFileSchema, { io: 'input', target: 'draft-7' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../../schema/cplat.schema.json');
});
