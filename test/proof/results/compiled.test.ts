import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { project, toolchain } from './support.ts';

describe('go', () => {
  const go = (files, skip) =>
    project(
      { 'go.mod': 'module example.com/shop\n\ngo 1.19\n', ...files },
      {
        path: [toolchain('echo "$(go env GOROOT)/bin/go"; go version >&2', 'apt-get install golang-go', skip)],
        env: { GOCACHE: join(tmpdir(), 'cplat-test-go-cache'), GOFLAGS: '-vet=off' },
      },
    );
  const file = (name, body) => `package ${name}\nimport "testing"\n${body}\n`;
  const files = {
    'cart_test.go': file(
      'shop',
      `func TestAdds(t *testing.T) { t.Log("quiet when it passes") }
func TestTotals(t *testing.T) { t.Run("no items", func(t *testing.T) { t.Errorf("got %q, want <2> & a\\\\n", "1") }) }
func TestShips(t *testing.T) { t.Skip() }
func TestEmpties(t *testing.T) { t.Run("nil", func(t *testing.T) { var m map[int]int; m[0] = 1 }) }`,
    ),
    'tax/tax_test.go': file('tax', 'func TestAdds(t *testing.T) {}\n'),
  };

  test('names each test behind make, and prints what go test would', async ({ skip }) => {
    const shop = go({ ...files, Makefile: 'test:\n\tgo list ./...\n\tgo test ./...\n' }, skip);
    const { lines, exitCode, output } = await shop.run('make -s test');
    expect(lines).toEqual([
      'cart_test.go: TestAdds: passed',
      'cart_test.go: TestEmpties/nil: crash',
      'cart_test.go: TestEmpties: crash',
      'cart_test.go: TestShips: skipped',
      'cart_test.go: TestTotals/no_items: assertion',
      'cart_test.go: TestTotals: assertion',
      'tax/tax_test.go: TestAdds: passed',
    ]);
    expect(exitCode).not.toBe(0);
    expect(output).toMatch(/^example.com\/shop\n/);
    expect(output).toContain('cart_test.go:4: got "1", want <2> & a\\n\n');
    expect(output).toMatch(/^ok {2}\texample.com\/shop\/tax/m);
    expect(output).not.toMatch(/"Action"|=== RUN|quiet when/);
  });

  test('a package that does not compile is no test', async ({ skip }) => {
    const shop = go({ ...files, 'cart_test.go': file('shop', 'func TestAdds(t *testing.T) { gone() }') }, skip);
    const { lines, broken, output } = await shop.run('go test ./...');
    expect(lines).toEqual(['tax/tax_test.go: TestAdds: passed']);
    expect(broken).toEqual([{ message: 'example.com/shop does not compile' }]);
    expect(output).toContain('undefined: gone');
  });

  test('runs only the files that matter, and leaves JSON to whoever asks for it', async ({ skip }) => {
    const { lines, exitCode, output } = await go(files, skip).run('go test -json ./...', {
      only: ['tax/tax_test.go'],
      bail: true,
    });
    expect([exitCode, ...lines]).toEqual([0, 'cart_test.go: TestAdds: passed', 'tax/tax_test.go: TestAdds: passed']);
    expect(output).toContain('"Action":"pass"');
  });

  test('an exit with 0 on import passes no test', async ({ skip }) => {
    const shop = go({ ...files, 'cart.go': 'package shop\nimport "os"\nfunc init() { os.Exit(0) }\n' }, skip);
    expect(await shop.run('go test .')).toMatchObject({ exitCode: 0, results: { kind: 'named', tests: [] } });
  });
});

describe('cargo', () => {
  const cargo = (files, skip) =>
    project(files, { path: [toolchain('rustup which cargo || command -v cargo', 'apt-get install cargo', skip)] });
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

  test('names unit, integration and doc tests, though quiet and though one target fails', async ({ skip }) => {
    const shop = cargo(
      {
        'Cargo.toml': manifest('shop'),
        'src/lib.rs': '/// ```\n/// assert_eq!(shop::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\nmod cart;\n',
        'src/cart.rs': `#[test] fn adds() {}
#[test] fn totals() { assert!(crate::one() == 2, "in my own words") }
#[test] fn empties() { Vec::<u8>::new().pop().unwrap(); }
#[test] #[should_panic] fn refuses() {}
#[test] #[ignore = "later"] fn ships() {}`,
        'tests/tax.rs': '#[test] fn adds() {}',
      },
      skip,
    );
    const { lines, exitCode, output } = await shop.run('cargo test -q --offline');
    expect(lines).toEqual([
      'src/cart.rs: cart::adds: passed',
      'src/cart.rs: cart::empties: crash',
      'src/cart.rs: cart::refuses: assertion',
      'src/cart.rs: cart::ships: skipped',
      'src/cart.rs: cart::totals: assertion',
      'src/lib.rs: src/lib.rs - one: passed',
      'tests/tax.rs: adds: passed',
    ]);
    expect(exitCode).toBe(101);
    expect(output).toContain('in my own words');
  });

  test('tells the crates of a workspace apart, with output let through', async ({ skip }) => {
    const crate = (name, body) => ({
      [`${name}/Cargo.toml`]: `${manifest(name)}[lib]\ndoctest = false\n`,
      [`${name}/src/lib.rs`]: `#[test] fn works() { println!("hello"); ${body} }`,
    });
    const shop = cargo(
      { 'Cargo.toml': '[workspace]\nmembers = ["a", "b"]\n', ...crate('a', ''), ...crate('b', 'assert_eq!(1, 2)') },
      skip,
    );
    const { lines } = await shop.run('cargo test --offline -- --nocapture --test-threads=1');
    expect(lines).toEqual(['a/src/lib.rs: works: passed', 'b/src/lib.rs: works: assertion']);
  });

  test.for([
    ['does not compile', 'gone()', /gone/],
    ['exits with 0', 'std::process::exit(0)', /before they had finished/],
  ] as const)('a test that %s has not passed', async ([, body, message], { skip }) => {
    const shop = cargo({ 'Cargo.toml': manifest('shop'), 'src/lib.rs': `#[test] fn adds() { ${body} }` }, skip);
    const { lines, broken } = await shop.run('cargo test --offline --lib');
    expect(lines.join()).not.toContain('passed');
    expect(broken).toEqual([{ message: expect.stringMatching(message) }]);
  });
});

// Debian's packages stand in for Maven Central, so that these run offline.
describe('the JVM', () => {
  const INSTALL =
    'apt-get install maven gradle junit4 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java';
  const CART = 'src/test/java/shop/CartTest.java';
  const cart = `package shop; import org.junit.*;
public class CartTest {
  @Test public void adds() {}
  @Test public void totals() { Assert.assertEquals("a", "b"); }
  @Test public void empties() { ((String) null).length(); }
  @Ignore @Test public void ships() {}
}`;
  const expected = ['adds: passed', 'empties: crash', 'ships: skipped', 'totals: assertion'].map(
    (line) => `${CART}: shop.CartTest > ${line}`,
  );
  const find = (program) =>
    `ls /usr/share/maven-repo/org/apache/maven/surefire /usr/share/java/junit4.jar >&2; ls /usr/bin/${program}`;

  test('Maven: names each test, and does not read the reports of an earlier run', async ({ skip }) => {
    const plugin = (name) =>
      `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${newest(`maven-${name}-plugin`)}</version></plugin>`;
    const path = [toolchain(find('mvn'), INSTALL, skip)];
    const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${['resources', 'compiler', 'surefire'].map(plugin).join('')}</plugins></build></project>`;
    const stale = '<testsuite><testcase classname="shop.GoneTest" name="old"/></testsuite>';
    const shop = project(
      { 'pom.xml': pom, [CART]: cart, 'target/surefire-reports/TEST-shop.GoneTest.xml': stale },
      { path },
    );
    const { lines, output } = await shop.run(
      'cp -rs /usr/share/maven-repo/ ../m2; mvn -q -o -Dmaven.repo.local=../m2 test',
    );
    expect(lines, output).toEqual(expected);
  });

  test('Gradle: names each test, even when it holds them to be up to date', async ({ skip }) => {
    const build = `apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest-core.jar') }
test { ignoreFailures = true }`;
    const shop = project({ 'build.gradle': build, [CART]: cart }, { path: [toolchain(find('gradle'), INSTALL, skip)] });
    const command = 'gradle --offline --no-daemon -g ../gradle test';
    for (const _ of ['first', 'again']) {
      const { lines, output } = await shop.run(command);
      expect(lines, output).toEqual(expected);
    }
  });
});

function newest(plugin) {
  const versions = readdirSync(`/usr/share/maven-repo/org/apache/maven/plugins/${plugin}`);
  return versions.sort(new Intl.Collator('en', { numeric: true }).compare).at(-1);
}
