// Builds the package when npm packs or installs it. It imports no library, since none may be installed yet.
//
// For a git URL, npm runs `npm install` in a temporary clone to fetch the build tools, and then packs the clone. Under
// `npm install -g` that inner install inherits -g: it fetches nothing, and puts a link to the clone where the package
// is about to be unpacked. So the link is undone here, and the tools are fetched when the clone is packed.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: inInnerInstall, npm_config_global_prefix: prefix = '' } = process.env;

if (inInnerInstall) {
  const installed = join(prefix, 'lib/node_modules/cplat');
  if (existsSync(installed) && realpathSync(installed) === process.cwd()) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
} else {
  const npm = (args: string) =>
    execSync(`npm --global=false --location=project --prefix=. ${args}`, { stdio: 'inherit' });
  if (!existsSync('node_modules/esbuild')) npm('ci --include=dev --include=optional --ignore-scripts --no-audit');
  npm('run build');
}
