import { readdirSync } from 'node:fs';
import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

/** Debian's copies of Maven's plugins and of JUnit stand in for Maven Central. */
const REPOSITORY = '/usr/share/maven-repo';

function plugin(name: string): string {
  const versions = readdirSync(`${REPOSITORY}/org/apache/maven/plugins/maven-${name}-plugin`);
  const newest = versions.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
  return `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${newest}</version></plugin>`;
}

const till = (more: string) => `package shop;

public class Till {
  public static int tax(int cents) {
    return cents / 5;
  }
${more}}`;
const gross = (body: string) => `\n  public static int gross(int cents) {\n    ${body}\n  }\n`;
const test = (name: string, comment: string, assertion: string) => `package shop;

public class ${name}Test {
  // ${comment}
  @org.junit.Test
  public void works() {
    org.junit.Assert.assertEquals(${assertion});
  }
}`;
const TILL = 'src/main/java/shop/Till.java';

export const maven = (): Project => ({
  env: {},
  files: {
    '.gitignore': 'target/\n',
    '.mvn/maven.config': '--settings=.mvn/settings.xml\n',
    // Java takes the home folder from the list of users, which would be the real one.
    '.mvn/settings.xml': `<settings><localRepository>\${env.HOME}/.m2/repository</localRepository>
<mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file://${REPOSITORY}</url></mirror></mirrors></settings>`,
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>till</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${['resources', 'compiler', 'surefire'].map(plugin).join('')}</plugins></build></project>`,
    [TILL]: till(''),
    'src/test/java/shop/TaxTest.java': test('Tax', 'A fifth', '20, Till.tax(100)'),
  },
  wish: '`gross` adds the tax.',
  check: 'mvn -B -q test -Dtest=GrossTest',
  redTests:
    write(TILL, till(gross('return 0;'))) +
    write('src/test/java/shop/GrossTest.java', test('Gross', 'AC-900.1', '120, Till.gross(100)')),
  task: write(TILL, till(gross('return cents + tax(cents);'))),
  changes: [TILL, 'src/test/java/shop/GrossTest.java'],
});
