//! Runs the PyTorch baselines.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs the Python source `script` with `job` on stdin, and returns the training time in seconds and the loss.
pub fn train(python: &Path, script: &str, job: &serde_json::Value) -> Result<[f64; 2], Box<dyn Error>> {
    let mut python = Command::new(python).args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    serde_json::to_writer(std::io::BufWriter::new(python.stdin.take().ok_or("Python has no stdin pipe")?), job)?;
    let stdout = String::from_utf8(python.wait_with_output()?.stdout)?;
    let (seconds, loss) = stdout.trim().split_once(' ').ok_or("expected `SECONDS LOSS` from the PyTorch script")?;
    Ok([seconds.parse()?, loss.parse()?])
}
