import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

const till = (more: string) => `defmodule Till do\n  def tax(cents), do: div(cents, 5)\n${more}end`;
const test = (name: string, title: string, assertion: string) => `defmodule ${name}Test do
  use ExUnit.Case

  test "${title}" do
    assert ${assertion}
  end
end`;

/** With a package.json beside it, whose tests say nothing of the Elixir code. */
export const elixir = (): Project => ({
  env: {},
  files: {
    '.gitignore': '/_build/\n',
    'package.json': JSON.stringify({ scripts: { test: 'node --test assets/*.test.js' } }),
    'assets/app.test.js': "require('node:test')('loads', () => {});\n",
    'mix.exs':
      'defmodule Till.MixProject do\n  use Mix.Project\n  def project, do: [app: :till, version: "1.0.0"]\nend\n',
    'lib/till.ex': till(''),
    'test/test_helper.exs': 'ExUnit.start()\n',
    'test/tax_test.exs': test('Tax', 'takes a fifth', 'Till.tax(100) == 20'),
  },
  wish: '`gross` adds the tax.',
  check: 'mix test test/gross_test.exs',
  redTests: write('test/gross_test.exs', test('Gross', 'AC-900.1 adds the tax', 'Till.gross(100) == 120')),
  task: write('lib/till.ex', till('  def gross(cents), do: cents + tax(cents)\n')),
  changes: ['lib/till.ex', 'test/gross_test.exs'],
});
