import { checksWith, type Folder, inCi, inTurn, type Toolchain } from '../folder.ts';

/** Gems that the machine has will do. Others go into the checkout. */
const INSTALL = '(bundle check || (bundle config set --local path .bundle && bundle install))';

function minitest(folder: Folder, files: string[], exec: string): string {
  if (folder.tracks('bin/rails')) return 'bin/rails test';
  if (/TestTask|task\W+test\b/.test(folder.read('Rakefile'))) return `${exec}rake test`;
  const dir = files[0]?.split('/')[0];
  return `${exec}ruby -Ilib -I${dir} -e 'Dir["${dir}/**/{*_test,test_*,*_spec,spec_*}.rb"].sort.each { require "./#{_1}" }'`;
}

export function ruby(folder: Folder): Toolchain {
  const bundled = folder.has('Gemfile');
  const exec = bundled ? 'bundle exec ' : '';
  const gems = ['Gemfile', 'Gemfile.lock', ...folder.find(/^[^/]+\.gemspec$/)].map(folder.read).join('\n');
  const uses = (gem: string): boolean => new RegExp(`^[^#\\n]*["' ]${gem}["' -]`, 'm').test(gems);
  const specs = folder.find(/^spec\/.*_spec\.rb$/);
  const isRspec =
    folder.has('.rspec') || uses('rspec') || !specs.some((file) => /minitest/i.test(folder.read(file) + gems));
  const tests = [
    ...folder.find(/^tests?\/(.*\/)?(\w+_(test|spec)|(test|spec)_(?!helper)\w+)\.rb$/),
    ...(isRspec ? [] : specs),
  ];
  const onlyRspec =
    specs.length > 0 && inCi(folder, /^(bin\/)?rspec/) && !inCi(folder, /^(bin\/)?(rake( |$)|rails test|ruby)/);
  const test = inTurn(
    tests.length > 0 && !onlyRspec && minitest(folder, tests, exec),
    specs.length > 0 && isRspec && `${exec}rspec`,
    folder.find(/^features\/.*\.feature$/).length > 0 && (uses('cucumber') || uses('aruba')) && `${exec}cucumber`,
  );
  const lint = inTurn(
    uses('standard') &&
      checksWith(folder, /^(standardrb|rake standard)/, folder.has('.standard.yml')) &&
      `${exec}standardrb`,
    uses('rubocop') && checksWith(folder, /^(bin\/|rake )?rubocop/, folder.has('.rubocop.yml')) && `${exec}rubocop`,
  );
  // With no tests, a Gemfile serves a web site or a release tool.
  const isApp = bundled || folder.has('Rakefile') || folder.find(/^(lib\/.*|[^/]+)\.rb$/).length > 0;
  return test && isApp ? { setup: bundled ? INSTALL : undefined, gates: { lint, test } } : { gates: {} };
}
