import { delimiter, join } from 'node:path';
import { type Hook, type HookRequest, INSIDE } from './hook.ts';

/** PHP runs it before every script, so it finds a runner in vendor/bin, or behind Composer or Artisan. */
const PREPENDED = `<?php
(static function () {
    $words = $_SERVER['argv'] ?? [''];
    $isRunner = preg_match('/^((simple-)?phpunit|pest)(\\.phar)?$/', basename($words[0]));
    if (!$isRunner || getenv('${INSIDE}') === dirname(__DIR__)) return;
    if (preg_grep('/^--(log-junit|version|help|list-|parallel)/', $words)) return;
    putenv('${INSIDE}=' . dirname(__DIR__));
    array_splice($words, 1, 0, ['--log-junit', tempnam(dirname(__DIR__), 'phpunit.')]);
    $_SERVER['argv'] = $GLOBALS['argv'] = $words;
    $_SERVER['argc'] = $GLOBALS['argc'] = count($words);
})();
`;

export function phpHook({ dir, env }: HookRequest): Hook {
  const folder = join(dir, 'php');
  return {
    files: { 'php/prepended.php': PREPENDED, 'php/cplat.ini': 'auto_prepend_file = "${CPLAT_PHP}/prepended.php"\n' },
    // An empty entry stands for the installation's own folder.
    env: { CPLAT_PHP: folder, PHP_INI_SCAN_DIR: `${env.PHP_INI_SCAN_DIR ?? ''}${delimiter}${folder}` },
  };
}
