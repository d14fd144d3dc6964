//! Stopping at Ctrl-C and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use super::error::{Error, Result};

/// This is longer than a judge has to exit by itself.
const STOP_TIMEOUT: Duration = Duration::from_millis(1500);

/// The first signal ends the run after its iteration, and a second one at once. Both are safe.
pub fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        flag::register_conditional_shutdown(signal, 1, stop.clone())
            .and_then(|_| flag::register(signal, stop.clone()))
            .map_err(|error| Error::Failed(format!("cannot handle signals: {error}")))?;
    }
    Ok(stop)
}

/// Ends the process with `message` if it still runs [`STOP_TIMEOUT`] after `stop` is set. A generation of a large
/// population takes far longer, and it is bred again on `resume`.
pub fn exit_after_stop(stop: Arc<AtomicBool>, message: String) -> Result<()> {
    let wait_and_exit = move || {
        while !stop.load(Relaxed) {
            std::thread::sleep(STOP_TIMEOUT / 20);
        }
        std::thread::sleep(STOP_TIMEOUT);
        log::info!("{message}");
        std::process::exit(1);
    };
    std::thread::Builder::new().spawn(wait_and_exit).map_err(crate::Error::Spawn)?;
    Ok(())
}

/// From now on, Ctrl-C and SIGTERM remove the temporary output files before they terminate the process.
pub fn remove_temporary_files_on_signal() -> Result<()> {
    #[cfg(unix)]
    {
        let mut signals = signal_hook::iterator::Signals::new(TERM_SIGNALS).map_err(crate::Error::Spawn)?;
        let handle_signals = move || {
            for signal in &mut signals {
                let _guard = ambler_store::files::remove_temporary_files();
                signal_hook::low_level::emulate_default_handler(signal).ok();
            }
        };
        std::thread::Builder::new().spawn(handle_signals).map_err(crate::Error::Spawn)?;
    }
    Ok(())
}
