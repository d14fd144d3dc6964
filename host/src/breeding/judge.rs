//! A subprocess as a source of labels: it reads one JSON line for each page, and responds with one line.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use ambler_store::breeding::{Session, extract_program_name};
use ambler_store::input::decode_text;
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Interaction, LabelSource};
use crate::{Error, Result};

/// A thousand times the length of the longest valid response.
const MAX_RESPONSE_BYTES: u64 = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The time that the subprocess has to exit after its standard input is closed.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// A running judge subprocess. Dropping it terminates its process group.
pub struct ProgramJudge {
    child: Child,
    name: String,
    requests: Option<Sender<String>>,
    responses: Receiver<Vec<u8>>,
    timeout: Duration,
}

impl ProgramJudge {
    /// Starts `command` in the system's shell. It must return the labels of each page of candidates within `timeout`.
    pub fn start(command: &str, timeout: Duration) -> Result<Self> {
        let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(shell.args(["-c", command]), 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(Error::Spawn)?;

        // A page can be larger than a pipe holds, so a judge that does not read would block a plain write.
        let ((requests, request_queue), (response_sender, responses)) = (channel::<String>(), sync_channel(1));
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let write_requests = move || request_queue.iter().try_for_each(|page| input.write_all(page.as_bytes()));
        let read_responses = move || {
            let (mut output, mut line) = (BufReader::new(decode_text(output)), Vec::new());
            while output.by_ref().take(MAX_RESPONSE_BYTES).read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
                && response_sender.send(std::mem::take(&mut line)).is_ok()
            {}
        };
        let program = Self { child, name: extract_program_name(command), requests: Some(requests), responses, timeout };
        thread::Builder::new()
            .spawn(write_requests)
            .and(thread::Builder::new().spawn(read_responses))
            .map_err(Error::Spawn)?;
        Ok(program)
    }

    /// Sends the session's page and returns the picked indices, or `None` if `stop` is set first.
    fn request_picks(&mut self, session: &Session, stop: &AtomicBool) -> Result<Option<BTreeSet<usize>>> {
        let (generation, page) = (session.breeding().generation_count(), session.breeding().page());
        let to_error = |message: String| Error::Judge { generation, message };
        let quote =
            |line: &[u8]| format!("{:.80}", String::from_utf8_lossy(line.trim_ascii()).escape_debug().to_string());
        // An unsolicited line would be mistaken for the response to this page.
        if let Some(extra) = self.responses.try_iter().take(1000).find(|line| !line.trim_ascii().is_empty()) {
            let message =
                format!("had printed `{}` before it was asked; expected one line for each page", quote(&extra));
            return Err(to_error(message));
        }

        let candidates: Vec<_> = page.iter().map(|candidate| candidate.artifact.to_json(session.config())).collect();
        self.requests.as_ref().map(|requests| {
            requests.send(format!("{}\n", serde_json::json!({"generation": generation, "candidates": candidates})))
        });
        let start = Instant::now();
        let line = loop {
            match self.responses.recv_timeout(POLL_INTERVAL) {
                Ok(line) if !line.trim_ascii().is_empty() => break line,
                _ if stop.load(Relaxed) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.wait_for_exit().map(|status| format!("ended ({status})"));
                    let cause = status.as_deref().unwrap_or("closed its output");
                    return Err(to_error(format!("{cause} without an answer")));
                }
                _ if start.elapsed() > self.timeout => {
                    return Err(Error::JudgeTimeout { generation, seconds: self.timeout.as_secs_f64() });
                }
                _ => {}
            }
        };
        match serde_json::from_slice::<BTreeSet<usize>>(&line) {
            Ok(picks) if picks.iter().all(|&pick| pick < page.len()) => Ok(Some(picks)),
            _ => {
                let (line, last) = (quote(&line), page.len() - 1);
                Err(to_error(format!("answered `{line}`; expected a JSON list of positions from 0 to {last}")))
            }
        }
    }

    fn wait_for_exit(&mut self) -> Option<std::process::ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < SHUTDOWN_TIMEOUT && matches!(self.child.try_wait(), Ok(None)) {
            thread::sleep(POLL_INTERVAL / 4);
        }
        self.child.try_wait().ok().flatten()
    }
}

impl LabelSource for ProgramJudge {
    fn poll(&mut self, session: &mut Session, force_page: &mut bool, stop: &AtomicBool) -> Result<Interaction> {
        if !session.is_awaiting_picks() {
            return Ok(if session.is_finished() { Interaction::Closed } else { Interaction::Idle });
        }
        *force_page = false;
        let Some(picks) = self.request_picks(session, stop)? else { return Ok(Interaction::Closed) };
        session.submit_picks(&self.name, picks.into(), true)?;
        Ok(Interaction::Acted)
    }
}

impl Drop for ProgramJudge {
    fn drop(&mut self) {
        self.requests = None;
        if self.wait_for_exit().is_none() {
            #[cfg(unix)]
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
    }
}
