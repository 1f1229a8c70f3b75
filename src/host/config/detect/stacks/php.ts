import * as z from 'zod';
import { checksWith, type Folder, inCi, inTurn, readManifest, type Toolchain } from '../folder.ts';

const names = z.record(z.string(), z.unknown()).catch({});
const composerSchema = z.object({ require: names, 'require-dev': names, scripts: names, autoload: names });

/** The first that a project requires runs its tests. */
const RUNNERS = [
  ['pestphp/pest', 'pest'],
  ['codeception/codeception', 'codecept run'],
  ['phpunit/phpunit', 'phpunit'],
  ['symfony/phpunit-bridge', 'simple-phpunit'],
  ['phpspec/phpspec', 'phpspec run'],
] as const;
const LARAVEL_KEY = '(test -f .env || (cp .env.example .env && php artisan key:generate))';

export function php(folder: Folder): Toolchain {
  const composer = composerSchema.parse(Object(readManifest(folder, 'composer.json', JSON.parse)));
  const packages = Object.keys({ ...composer.require, ...composer['require-dev'] }).filter((name) =>
    name.includes('/'),
  );
  const uses = (pattern: RegExp): boolean => packages.some((name) => pattern.test(name));
  const [, runner] = RUNNERS.find(([name]) => packages.includes(name)) ?? [];
  const configured = folder.find(/^phpunit\.(xml|xml\.dist|dist\.xml)$/).length > 0;
  // A package such as orchestra/testbench brings PHPUnit with it.
  const phpunit = uses(/test|phpunit/) ? 'vendor/bin/phpunit' : 'phpunit';
  const hasCases = folder.find(/^tests\/.*Test\.php$/).length > 0;
  const program = runner ? `vendor/bin/${runner}` : configured || hasCases ? phpunit : undefined;
  const direct = program?.endsWith('phpunit') && !configured && hasCases ? `${program} tests` : program;
  const scripted =
    'test' in composer.scripts && (!direct || checksWith(folder, /^composer (run(-script)? )?test( |$)/, true));
  const analyse =
    uses(/phpstan|larastan/) && checksWith(folder, /^phpstan\b/, folder.find(/^phpstan.*\.neon/).length > 0);
  const installs = packages.length + Object.keys(composer.autoload).length > 0;
  return {
    setup: inTurn(
      installs && 'composer install --no-interaction --no-progress',
      folder.tracks('artisan') && folder.tracks('.env.example') && LARAVEL_KEY,
    ),
    gates: {
      lint: inTurn(
        analyse && 'vendor/bin/phpstan analyse --no-progress --memory-limit=-1',
        uses(/^vimeo\/psalm$/) && inCi(folder, /^psalm\b/) && 'vendor/bin/psalm',
      ),
      // Composer ends a script after five minutes.
      test: scripted ? 'COMPOSER_PROCESS_TIMEOUT=0 composer test' : direct,
    },
    covers: () => !!direct,
  };
}
