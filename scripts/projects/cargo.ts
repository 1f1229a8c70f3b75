import { join } from 'node:path';
import { execaSync } from 'execa';
import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

const lib = (code: string, tests = '') => `pub fn tax(cents: u32) -> u32 {
    cents * rates::TAX / 100
}
${code}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taxes() {
        assert_eq!(tax(100), 20);
    }
${tests}}`;
const gross = (body: string) => `\npub fn gross(cents: u32) -> u32 {\n    ${body}\n}\n`;
const grossTest = '\n    // AC-900.1\n    #[test]\n    fn adds_tax() {\n        assert_eq!(gross(100), 120);\n    }\n';
const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

/** A workspace whose tests stand in the same file as the code that the task changes. */
export const cargo = (): Project => ({
  // The toolchain itself, since rustup's proxies need the real home folder.
  programs: join(execaSync`rustc --print sysroot`.stdout, 'bin'),
  env: { CARGO_NET_OFFLINE: 'true' },
  files: {
    '.gitignore': '/target\n',
    'Cargo.toml': `${manifest('till')}\n[dependencies]\nrates = { path = "rates" }\n\n[workspace]\n`,
    'src/lib.rs': lib(''),
    'rates/Cargo.toml': manifest('rates'),
    'rates/src/lib.rs': 'pub const TAX: u32 = 20;\n',
  },
  prepare: (rig) => rig.sh('cargo generate-lockfile'),
  wish: '`gross` adds the tax.',
  check: 'cargo test adds_tax',
  redTests: write('src/lib.rs', lib(gross('todo!("{cents}")'), grossTest)),
  task: `${write('src/lib.rs', lib(gross('cents + tax(cents)'), grossTest))}cargo test\n`,
  changes: ['src/lib.rs'],
});
