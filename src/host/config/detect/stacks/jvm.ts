import { type Folder, inCi, type Toolchain } from '../folder.ts';

export function maven(folder: Folder): Toolchain {
  const mvn = `${folder.tracks('mvnw') ? './mvnw' : 'mvn'} -B`;
  const pom = folder.read('pom.xml');
  // Tests named *IT run only in the later phase, and modules may need each other's jars.
  const modules = pom.includes('<modules>');
  const late =
    (modules || pom.includes('maven-failsafe-plugin')) && inCi(folder, /^\S*mvnw? (?!.*[sS]kip).*\b(verify|install)\b/);
  return {
    gates: { build: modules ? undefined : `${mvn} -q compile`, test: `${mvn} ${late ? 'verify' : 'test'}` },
    covers: () => modules,
  };
}

export function gradle(folder: Folder): Toolchain {
  const scripts = folder.find(/\.gradle(\.kts)?$|\.versions\.toml$/).map(folder.read);
  // A multiplatform project has no task `test`.
  const all =
    scripts.some((text) => /kotlin\W+multiplatform/.test(text)) ||
    inCi(folder, /^\S*gradlew?( .*)? (check|build)( |$)/);
  // A daemon would outlive the gate.
  const test = `${folder.tracks('gradlew') ? './gradlew' : 'gradle'} --no-daemon ${all ? 'check' : 'test'}`;
  // React Native and Flutter keep a shell for Android that has no tests.
  const isApp = folder.dir === '.' || folder.find(/(^|\/)src\/(test|\w+Test)\//).length > 0;
  return { gates: isApp ? { test } : {}, covers: () => true };
}
