# Prints where this interpreter and its libraries are.
require "json"

puts JSON.generate(
  program: RbConfig.ruby,
  version: RUBY_VERSION,
  prefixes: [RbConfig::CONFIG["prefix"]],
  libraries: Gem.path,
  env: { GEM_PATH: Gem.path.join(File::PATH_SEPARATOR) }
)
