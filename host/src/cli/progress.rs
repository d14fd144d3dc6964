//! Progress reporting: a bar on a terminal, and otherwise periodic log lines.

use std::time::{Duration, Instant};

use ambler_eval::cluster::Coordinator;
use ambler_viewer::text::format_count;
use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use log::{info, warn};

use crate::run::Event;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Episodes get longer as creatures improve, so the rate is an exponential moving average. Its time constant is this
/// fraction of the elapsed time, which in a study spans whole runs, and at least `MIN_RATE_WINDOW_SECONDS`.
const RATE_WINDOW_FRACTION: f64 = 0.25;
const MIN_RATE_WINDOW_SECONDS: f64 = 3.0;

/// Counts evaluations.
pub struct Progress {
    bar: ProgressBar,
    total: u64,
    start: (Instant, u64),
    latest: (Instant, u64),
    last_log: Instant,
    /// Exponentially decaying sums of seconds and of evaluations.
    recent: (f64, f64),
    last_warning: String,
}

impl Progress {
    pub fn start(done: u64, total: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
        let bar = ProgressBar::new(total).with_style(style).with_position(done);
        let start = (Instant::now(), done);
        Self { bar, total, start, latest: start, last_log: start.0, recent: (0.0, 0.0), last_warning: String::new() }
    }

    /// Handles an `event` other than an iteration.
    pub fn handle_event(&mut self, event: Event) {
        if let Event::Restarted(stats) = event {
            self.total += stats.evaluations;
            self.bar.set_length(self.total);
        }
        event.get_warning().into_iter().for_each(|warning| self.warn(warning));
    }

    /// Logs `warning`, unless it repeats the previous one.
    pub fn warn(&mut self, warning: &str) {
        if self.last_warning != warning {
            self.last_warning = warning.to_owned();
            self.bar.suspend(|| warn!("{warning}"));
        }
    }

    /// Adds `added` evaluations. `describe` returns the start of the status line.
    pub fn advance(&mut self, added: u64, describe: impl FnOnce() -> String) {
        let (seconds, done) = (self.latest.0.elapsed().as_secs_f64(), self.latest.1 + added);
        self.latest = (Instant::now(), done);
        let window = (RATE_WINDOW_FRACTION * self.start.0.elapsed().as_secs_f64()).max(MIN_RATE_WINDOW_SECONDS);
        let decay = (-seconds / window).exp();
        self.recent = (self.recent.0 * decay + seconds, self.recent.1 * decay + added as f64);
        let rate = self.recent.1 / self.recent.0;
        let remaining = Duration::try_from_secs_f64(self.total.saturating_sub(done) as f64 / rate).unwrap_or_default();

        let (rate, remaining) = (format_count(rate as u64), FormattedDuration(remaining));
        let message = || format!("{}, {rate} evaluations/s, {remaining} left", describe());
        if !self.bar.is_hidden() {
            self.bar.set_position(done);
            self.bar.set_message(message());
        } else if self.last_log.elapsed() >= LOG_INTERVAL {
            self.last_log = Instant::now();
            info!("{}", message());
        }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
        let (evaluations, seconds) = (self.latest.1 - self.start.1, self.start.0.elapsed().as_secs_f64());
        if evaluations > 0 {
            let [count, rate] = [evaluations, (evaluations as f64 / seconds) as u64].map(format_count);
            info!("{count} evaluations in {seconds:.1} s, {rate} a second\n");
        }
    }
}

/// What to append to a description of this machine, as in ", and 3 more ranks with 96 threads".
pub fn describe_workers(coordinator: &Coordinator) -> String {
    let (rank_count, thread_count) = (coordinator.iter_thread_counts().len(), coordinator.iter_thread_counts().sum());
    let [rank_suffix, thread_suffix] = [rank_count, thread_count].map(|count| if count == 1 { "" } else { "s" });
    if rank_count == 0 {
        String::new()
    } else {
        format!(", and {rank_count} more rank{rank_suffix} with {thread_count} thread{thread_suffix}")
    }
}
