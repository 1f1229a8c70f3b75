import { describe, expect, test } from 'vitest';
import { project, toolchain } from './support.ts';

const on = (program, install, files, skip) =>
  project(files, { path: [toolchain(`command -v ${program}`, `apt-get install ${install}`, skip)] });

describe('RSpec', () => {
  const spec = `RSpec.describe "Cart" do
  it('adds "é"') {}
  it("totals") { expect(1).to eq(2) }
  it("empties") { nil.size }
  xit("ships") {}
end`;
  const rspec = (files, skip) => on('rspec', 'ruby-rspec bundler', { Gemfile: 'gem "rspec"', ...files }, skip);

  test('names each example, behind Bundler', async ({ skip }) => {
    const { lines, output } = await rspec({ 'spec/cart_spec.rb': spec }, skip).run('bundle exec rspec');
    const outcomes = ['adds "é": passed', 'empties: crash', 'ships: skipped', 'totals: assertion'];
    expect(lines, output).toEqual(outcomes.map((line) => `spec/cart_spec.rb: Cart ${line}`));
  });

  test('a file that does not load is no test', async ({ skip }) => {
    const { lines, broken } = await rspec({ 'spec/cart_spec.rb': 'require "gone"' }, skip).run('rspec');
    expect({ lines, broken }).toEqual({
      lines: [],
      broken: [{ file: 'spec/cart_spec.rb', message: expect.stringContaining('gone') }],
    });
  });

  test('an exit with 0 on loading is no pass', async ({ skip }) => {
    expect((await rspec({ 'spec/cart_spec.rb': `${spec}\nexit! 0` }, skip).run('rspec')).results.kind).toBe(
      'unreadable',
    );
  });
});

describe('minitest', () => {
  const minitest = (body, skip) => {
    const Rakefile = 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }';
    return on(
      'rake',
      'rake ruby-minitest',
      { Rakefile, 'test/cart_test.rb': `require "minitest/autorun"\n${body}` },
      skip,
    );
  };

  test('names each test, behind Rake', async ({ skip }) => {
    const body = `class CartTest < Minitest::Test
  def test_adds; end
  def test_totals; assert_equal 1, 2; end
  def test_empties; nil.size; end
  def test_ships; skip; end
end`;
    const { lines, output } = await minitest(body, skip).run('rake test');
    const outcomes = ['adds: passed', 'empties: crash', 'ships: skipped', 'totals: assertion'];
    expect(lines, output).toEqual(outcomes.map((line) => `test/cart_test.rb: CartTest > test_${line}`));
  });

  test('a file that does not load is no test', async ({ skip }) => {
    const { broken } = await minitest('Gone', skip).run('rake test');
    expect(broken).toEqual([{ file: 'test/cart_test.rb', message: expect.stringContaining('Gone') }]);
  });
});

describe('PHPUnit', () => {
  const cart = `<?php class CartTest extends PHPUnit\\Framework\\TestCase {
  function testAdds() { $this->assertTrue(true); }
  function testTotals() { $this->assertSame(1, 2); }
  function testEmpties() { gone(); }
  function testShips() { $this->markTestSkipped(); }
}`;
  const phpunit = (text, skip) => on('phpunit', 'phpunit', { 'tests/CartTest.php': text }, skip);

  test('names each test', async ({ skip }) => {
    const { lines, output } = await phpunit(cart, skip).run('phpunit tests/CartTest.php');
    const outcomes = ['Adds: passed', 'Empties: crash', 'Ships: skipped', 'Totals: assertion'];
    expect(lines, output).toEqual(outcomes.map((line) => `tests/CartTest.php: CartTest > test${line}`));
  });

  test('an exit with 0 on loading is no pass', async ({ skip }) => {
    expect((await phpunit(`${cart} exit(0);`, skip).run('phpunit tests')).results.kind).toBe('unreadable');
  });
});
