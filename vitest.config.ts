import { defineConfig } from 'vitest/config';

export default defineConfig({
  plugins: [
    {
      name: 'markdown-as-text',
      transform: (text, id) => (id.endsWith('.md') ? `export default ${JSON.stringify(text)}` : undefined),
    },
    {
      name: 'wasm-as-path',
      enforce: 'pre',
      load: (id) => (id.endsWith('.wasm') ? `export default ${JSON.stringify(id)}` : undefined),
    },
  ],
  test: {
    server: { deps: { inline: [/\.wasm$/] } },
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Most tests wait on child processes, so more workers than cores pays.
    maxWorkers: 3,
  },
});
