//! Rewrites the golden traces from this build, and adds the new ones to the ledger:
//! `cargo run --release --example rewrite_golden`.

mod ledger;

use std::error::Error;
use std::fs;
use std::path::Path;

use ambler::evaluate::CpuEvaluator;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (mut kernel_traces, run_traces) =
        (String::new(), ambler::verify::trace_runs(&mut CpuEvaluator::default(), ambler::kernel::Simd::detect())?);
    ambler::kernel::golden::write_traces(&mut kernel_traces)?;

    let ledger_path = root.join("tests/golden/ledger.txt");
    let mut text = fs::read_to_string(&ledger_path)?;
    for (key, hash) in ledger::compute_entries(&kernel_traces, &run_traces) {
        match ledger::find_hash(&text, &key) {
            None => text += &format!("{key} {hash}\n"),
            Some(recorded) if recorded == hash => {}
            Some(_) => return Err(format!("{key} has changed: increment its version first").into()),
        }
    }
    fs::write(ledger_path, text)?;
    fs::write(root.join("kernel/src/golden/traces.txt"), kernel_traces)?;
    Ok(fs::write(root.join("host/src/golden_run.txt"), run_traces)?)
}
