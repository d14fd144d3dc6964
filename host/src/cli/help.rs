//! The command's version, usage examples and shell completions.

use std::io::{self, Write};

use ambler_kernel::Simd;
use ambler_store::run::Versions;
use clap::{Command, CommandFactory};

use super::arguments::Arguments;

/// Each is shown under the command that it begins with.
const EXAMPLES: [&str; 36] = [
    "run",
    "run --out moon --seed 7 --set world.gravity=1.62",
    "run --preset paper --map dynamic",
    "run --from runs/1 --map modules,difficulty",
    "run --terrains stairs.csv --objective speed --iterations 100",
    "run --terrains courses --aggregate mean --map modules:16,ground_share:8,jump_height:8",
    "study --out paper --preset paper --runs 10",
    "study --out mine --config mine.toml --shard 3/8",
    "test runs/1",
    "test runs/1 --terrains courses.jsonl --json",
    "test creature.json",
    "adapt runs/1 --terrain hill.csv",
    "adapt runs/1 --terrain hill.json --trials 50 --evolve 40 --out hill",
    "breed structures",
    "breed structures --size 11x15x11 --symmetry quarter-turn --palette desert",
    "breed creatures --from runs/1",
    "resume runs/1",
    "resume runs/1 --iterations 5000",
    "status runs/1 --json",
    "view runs/1",
    "report runs/1 --to report.html",
    "report runs/1 runs/2",
    "replay runs/1 --cell 3,12 --to walk.gif",
    "eval cases.jsonl",
    "decode elites.jsonl",
    "export runs/1 --to elites.jsonl",
    "export runs/1 --what history --to history.csv",
    "export runs/1 --what solved --to solved.parquet",
    "verify",
    "verify runs/1",
    "audit runs/1",
    "node list",
    "node check --node /dev/ttyACM0",
    "config --preset paper",
    "completions bash",
    "completions powershell",
];

/// All the commands and flags, with the version and the examples.
pub fn build_command() -> Command {
    let version =
        format!("{} ({}; vector path {})", env!("CARGO_PKG_VERSION"), Versions::CURRENT, Simd::detect().name());
    Arguments::command().version(version).mut_subcommands(|command| {
        let examples = EXAMPLES.iter().filter(|example| example.split(' ').next() == Some(command.get_name()));
        let lines: String = examples.map(|example| format!("\n  ambler {example}")).collect();
        let preamble = command.get_after_help().map_or_default(|text| format!("{text}\n\n"));
        command.after_help(format!("{preamble}Examples:{lines}"))
    })
}

pub fn write_completions(shell: clap_complete::Shell, output: &mut dyn Write) -> io::Result<()> {
    // The generator panics when it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut build_command(), "ambler", &mut script);
    output.write_all(&script)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for name in build_command().get_subcommands().map(Command::get_name) {
            let examples: Vec<_> = EXAMPLES.iter().filter(|example| example.split(' ').next() == Some(name)).collect();
            assert!(!examples.is_empty(), "{name}");
            for example in examples {
                build_command().try_get_matches_from(format!("ambler {example}").split(' ')).unwrap();
            }
        }
    }
}
