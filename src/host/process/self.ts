import { fileURLToPath } from 'node:url';

/** The argv that starts this same cplat: the compiled binary alone, or Node and the bundled CLI. */
export function selfCommand(): [string, ...string[]] {
  const compiled = import.meta.url.includes('$bunfs');
  return compiled ? [process.execPath] : [process.execPath, fileURLToPath(new URL('./cli.js', import.meta.url))];
}
