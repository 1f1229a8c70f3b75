import { delimiter, join } from 'node:path';
import { type Hook, type HookRequest, INSIDE } from './hook.ts';

/** It requires nothing: a gem that is loaded before Bundler may be of the wrong version. */
const REPORTER = String.raw`
module CplatTests
  DIR = File.dirname(__dir__)
  class << self
    attr_reader :report

    def record(runner)
      return yield if ENV["${INSIDE}"] == DIR
      ENV["${INSIDE}"] = DIR
      @report = File.open(File.join(DIR, "#{runner}.#{Process.pid}.#{rand(1 << 30)}"), "wb")
      @report.sync = true
      yield.tap { @report.puts('"end"') }
    end

    def add(fields)
      quote = ->(text) { '"' + text.to_s.b.gsub(/["\\\x00-\x1f]/n) { |c| format('%su%04x', 92.chr, c.ord) } + '"' }
      report&.puts("{#{fields.compact.map { |key, value| "#{quote[key]}:#{quote[value]}" }.join(",")}}")
    end

    def broken(error)
      file = error.backtrace.to_a.map { |line| line[/\A[^:]+/] }.grep(/(_spec|_test|\/test_\w+)\.rb\z/).last
      add(broken: error.message[0, 500], file: file && File.expand_path(file))
    end
  end

  module RSpecRunner
    def run(*)
      CplatTests.record("rspec") { super }
    end
  end

  module RSpecReporter
    def example_finished(example)
      result = example.execution_result
      failed = result.exception.class.name =~ /^RSpec::(Expectations|Mocks)/
      CplatTests.add(name: example.full_description, file: File.expand_path(example.metadata[:rerun_file_path]),
                     status: result.status == :pending ? :skipped : result.status, error: failed && "AssertionError")
      super
    end

    def notify_non_example_exception(error, *)
      CplatTests.broken(error)
      super
    end
  end

  module MinitestRunner
    def run(*)
      CplatTests.record("minitest") { super }
    end

    def autorun
      pid = Process.pid
      # Minitest runs nothing when a file fails to load.
      at_exit do
        error = $!
        CplatTests.record("minitest") { CplatTests.broken(error) } if error && !CplatTests.report && pid == Process.pid
      end
      super
    end
  end

  module MinitestReporter
    def record(result)
      status = result.skipped? ? :skipped : result.passed? ? :passed : :failed
      # Specs are numbered in their order, which a new one would shift.
      CplatTests.add(name: "#{result.klass} > #{result.name.sub(/\Atest_\d{4}_/, "")}", status: status,
                     file: File.expand_path(result.source_location[0]), error: result.error? ? nil : "AssertionError")
      super
    end
  end

  HOOKS = { "RSpec::Core::Runner" => RSpecRunner, "RSpec::Core::Reporter" => RSpecReporter,
            "Minitest::CompositeReporter" => MinitestReporter }
  NAME = Module.instance_method(:name)
  TracePoint.trace(:class) do |point|
    name = NAME.bind(point.self).call
    point.self.prepend(HOOKS[name]) if HOOKS[name]
    point.self.singleton_class.prepend(MinitestRunner) if name == "Minitest"
  end
end
`;

export function rubyHook({ dir, env }: HookRequest): Hook {
  const folder = join(dir, 'ruby');
  // RUBYOPT cannot hold a path with a space in it. RUBYLIB can, but a project may set that outright.
  const library = /\s/.test(folder) ? 'cplat_tests' : join(folder, 'cplat_tests');
  return {
    files: { 'ruby/cplat_tests.rb': REPORTER },
    env: {
      RUBYLIB: [folder, env.RUBYLIB].filter(Boolean).join(delimiter),
      RUBYOPT: `-r${library} ${env.RUBYOPT ?? ''}`.trim(),
    },
  };
}
