import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

const till = (more: string) => `module Till\n  def self.tax(cents)\n    cents / 5\n  end\n${more}end`;
const shared = {
  env: {},
  wish: '`gross` adds the tax.',
  task: write('lib/till.rb', till('\n  def self.gross(cents)\n    cents + tax(cents)\n  end\n')),
};

const spec = (title: string, call: string, expected: number) => `require "till"

RSpec.describe Till do
  it "${title}" do
    expect(Till.${call}).to eq(${expected})
  end
end`;

/** Bundler with no lockfile, on the machine's own gems. */
export const rspec = (): Project => ({
  ...shared,
  files: {
    Gemfile: 'gem "rspec"\n',
    'lib/till.rb': till(''),
    'spec/tax_spec.rb': spec('takes a fifth', 'tax(100)', 20),
  },
  check: 'bundle exec rspec spec/gross_spec.rb',
  redTests: write('spec/gross_spec.rb', spec('AC-900.1 adds the tax', 'gross(100)', 120)),
  changes: ['lib/till.rb', 'spec/gross_spec.rb'],
});

const test = (name: string, comment: string, assertion: string) => `require "minitest/autorun"
require "till"

class ${name}Test < Minitest::Test
  # ${comment}
  def test_works
    assert_equal ${assertion}
  end
end`;

export const minitest = (): Project => ({
  ...shared,
  files: {
    Rakefile: 'require "rake/testtask"\nRake::TestTask.new { _1.pattern = "test/**/*_test.rb" }\n',
    'lib/till.rb': till(''),
    'test/tax_test.rb': test('Tax', 'A fifth', '20, Till.tax(100)'),
  },
  check: 'ruby -Ilib test/gross_test.rb',
  redTests: write('test/gross_test.rb', test('Gross', 'AC-900.1', '120, Till.gross(100)')),
  changes: ['lib/till.rb', 'test/gross_test.rb'],
});
