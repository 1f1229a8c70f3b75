import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

const method = (name: string, value: string) =>
  `    public static function ${name}(int $cents): int\n    {\n        return ${value};\n    }\n`;
const till = (more: string) => `<?php\n\nclass Till\n{\n${method('tax', 'intdiv($cents, 5)')}${more}}`;
const test = (name: string, comment: string, assertion: string) => `<?php

class ${name}Test extends PHPUnit\\Framework\\TestCase
{
    // ${comment}
    public function testWorks(): void
    {
        $this->assertSame(${assertion});
    }
}`;

/** Composer's autoloader, and the machine's own PHPUnit. */
export const phpunit = (): Project => ({
  env: { COMPOSER_DISABLE_NETWORK: '1', COMPOSER_ALLOW_SUPERUSER: '1' },
  files: {
    '.gitignore': '/vendor/\n',
    'composer.json': JSON.stringify({ autoload: { 'psr-4': { '': 'src/' } } }),
    'phpunit.xml.dist':
      '<phpunit bootstrap="vendor/autoload.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
    'src/Till.php': till(''),
    'tests/TaxTest.php': test('Tax', 'A fifth', '20, Till::tax(100)'),
  },
  wish: '`gross` adds the tax.',
  check: 'phpunit tests/GrossTest.php',
  redTests: write('tests/GrossTest.php', test('Gross', 'AC-900.1', '120, Till::gross(100)')),
  task: write('src/Till.php', till(`\n${method('gross', '$cents + self::tax($cents)')}`)),
  changes: ['src/Till.php', 'tests/GrossTest.php'],
});
