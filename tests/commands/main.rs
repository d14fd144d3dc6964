//! End-to-end tests of the `ambler` command.

mod adapt;
#[cfg(unix)]
mod boards;
#[cfg(unix)]
mod breeding;
mod checks;
#[cfg(all(unix, feature = "mpi"))]
mod cluster;
mod corruption;
mod creatures;
mod crossed_ground;
mod dynamic_map;
mod eval;
mod export;
mod extensions;
mod fixtures;
mod generalization;
#[cfg(unix)]
mod interruptions;
mod lineages;
#[cfg(target_os = "linux")]
mod locks;
#[cfg(unix)]
mod mock_board;
#[cfg(unix)]
mod nodes;
#[cfg(unix)]
mod outputs;
#[cfg(feature = "viewer")]
mod rendering;
mod runs;
mod searches;
#[cfg(feature = "viewer")]
mod server;
mod settings;
mod studies;
mod study_statistics;
mod tasks;
mod terrain_files;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

/// Flags for a small run that fills its archives quickly, without `--iterations`. Few of its creatures leave the start
/// pad, so it measures whole terrains.
const SMALL: &str = "--batch-size 40 --set ground=whole --set archive.threshold=5 --set world.episode_steps=300 \
    --set cppn.perturb_deviation=0.5 --set records.solved_fitness=12";

/// An evolved creature with feedback controllers, which finishes level ground and gentle ramps.
const FINISHER_GENOME: &str = "3537c5074d1bf973b9c1ffbef7effafcdf14fbffedf48a8671420197b2ccca60c73017ef3200fd010815000001000001eb01\
    fe0215070201fcfc12010003eaf7ff110f00fd00000100ff0000f701f30901f6f6f8f6021f050001030d040300ff04fd01ef\
    0c160e0900fcf9f1e9f3ff06e311000b";

const QUICK_TRAINING: &str =
    "--set autoencoder.epochs=40 --set autoencoder.interval=3 --set autoencoder.initial_terrains=30";

/// A temporary directory in which commands run.
struct TestEnvironment(tempfile::TempDir);

/// A child process that is killed on drop.
struct ChildGuard(Option<Child>);

#[cfg(unix)]
impl ChildGuard {
    fn send_signal(&self, signal: &str) {
        let command = format!("kill -s {signal} {}", self.0.as_ref().unwrap().id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }

    fn wait(mut self) -> CommandOutput {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    fn stderr_lines(&mut self) -> impl Iterator<Item = String> + use<> {
        std::io::BufRead::lines(std::io::BufReader::new(self.0.as_mut().unwrap().stderr.take().unwrap()))
            .map(Result::unwrap)
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        self.0.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
    }
}

struct CommandOutput {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), stdout, stderr }
    }
}

impl CommandOutput {
    #[track_caller]
    fn assert_ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    fn assert_error(self, code: i32, message: &str) -> String {
        assert!(
            self.code == Some(code) && self.stderr.contains(message),
            "expected exit code {code} and {message:?}, found {:?} and {}",
            self.code,
            self.stderr
        );
        self.stdout
    }
}

impl TestEnvironment {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Creates an environment with a `SMALL` run of `iterations` in the directory `run`.
    fn with_run(iterations: u32) -> Self {
        let env = Self::new();
        env.run(&format!("run --out run --iterations {iterations} {SMALL}")).assert_ok();
        env
    }

    fn with_dynamic_run(iterations: u32) -> Self {
        let env = Self::new();
        env.run(&format!("run --out run --iterations {iterations} {SMALL} --map dynamic {QUICK_TRAINING}")).assert_ok();
        env
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ambler"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> CommandOutput {
        self.build_command(arguments).output().unwrap().into()
    }

    #[cfg(unix)]
    fn spawn(&self, arguments: &str) -> ChildGuard {
        ChildGuard(Some(self.build_command(arguments).spawn().unwrap()))
    }

    /// Runs a shell script in which `ambler` is the command under test.
    #[cfg(unix)]
    fn run_script(&self, script: &str) -> CommandOutput {
        let script = format!("ambler() {{ \"$0\" \"$@\"; }}; {script}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ambler")]).current_dir(&self.0).output().unwrap().into()
    }

    /// Compiles `preload.c`, and returns the path for `LD_PRELOAD`.
    #[cfg(target_os = "linux")]
    fn build_preload_library(&self) -> PathBuf {
        self.write("preload.c", include_str!("preload.c"));
        self.run_script("cc -shared -fPIC -o preload.so preload.c -ldl").assert_ok();
        self.path("preload.so")
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn eval(&self, cases: impl AsRef<[u8]>) -> CommandOutput {
        self.write("cases.jsonl", cases);
        self.run("eval cases.jsonl")
    }

    fn get_status(&self, directory: &str) -> Value {
        serde_json::from_str(&self.run(&format!("status {directory} --json")).assert_ok()).unwrap()
    }

    fn get_digest(&self, directory: &str) -> String {
        self.get_status(directory)["digest"].as_str().unwrap().to_owned()
    }

    fn export_table(&self, table: &str) -> Vec<Value> {
        parse_jsonl(&self.run(&format!("export run --what {table} --format jsonl")).assert_ok())
    }

    fn open_database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("run/run.sqlite")).unwrap()
    }

    /// Overwrites the stored physics version of the run, and updates its config hash to match.
    fn set_physics_version(&self, version: u32) {
        let database = self.open_database();
        let query = "SELECT format_version || ' ' || ? || ' ' || search_version || char(10) || config FROM run";
        let hash_input: String = database.query_one(query, [version], |row| row.get(0)).unwrap();
        let hash = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(hash_input.as_bytes()));
        database
            .execute("UPDATE run SET physics_version = ?, config_hash = ?", rusqlite::params![version, hash])
            .unwrap();
    }
}

#[cfg(unix)]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let is_met = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        condition()
    });
    assert!(is_met, "the condition was not met within the timeout of 120 s");
}

fn parse_jsonl(jsonl: &str) -> Vec<Value> {
    jsonl.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Parses the number of results accepted from `evaluator` out of the summary in `stderr`.
#[cfg(unix)]
#[track_caller]
fn parse_accepted_count(stderr: &str, evaluator: &str) -> u32 {
    let lines =
        stderr.lines().skip_while(|line| *line != "Accepted results:").filter_map(|line| line.trim().split_once("  "));
    lines
        .filter(|(_, name)| name.split(',').next() == Some(evaluator))
        .map(|(count, _)| count.replace(',', "").parse().unwrap())
        .next()
        .expect(stderr)
}

fn to_f64(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
