//! The labelling page of a breeding run. The session stays on the caller's thread, and request handlers send it
//! commands.

mod commands;
mod routes;
mod view;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use ambler_store::breeding::Session;
use commands::{Command, Controls};
use parking_lot::Mutex;
use view::View;

use super::Server;
use crate::error::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A command, and the channel for whether it was applied.
type Request = (Command, Sender<Result<bool>>);

/// The web page as a source of labels.
pub struct LabelingPage {
    view: Arc<Mutex<View>>,
    controls: Controls,
    requests: Receiver<Request>,
    /// `None` once the thread has been joined.
    server_thread: Option<JoinHandle<Result<()>>>,
}

impl LabelingPage {
    /// Starts serving the page of `session`.
    pub fn start(server: Server, session: &Session) -> Result<Self> {
        let ((sender, requests), controls) = (channel(), Controls::default());
        let view = Arc::new(Mutex::new(View::new(session)?));
        view.lock().update(session, &controls)?;
        let routes = routes::build_router(view.clone(), sender);
        let server_thread = std::thread::Builder::new().spawn(move || server.serve(routes))?;
        Ok(Self { view, controls, requests, server_thread: Some(server_thread) })
    }

    /// Applies at most one command from the page to `session`, and returns whether there was one. It sets `force_page` if
    /// the next generation must get a page.
    pub fn handle_next_command(&mut self, session: &mut Session, force_page: &mut bool) -> Result<bool> {
        if let Some(thread) = self.server_thread.take_if(|thread| thread.is_finished()) {
            return thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| false);
        }
        let is_idle = session.is_awaiting_picks() || session.is_finished();
        let Ok((command, reply_sender)) =
            self.requests.recv_timeout(if is_idle { POLL_INTERVAL } else { Duration::ZERO })
        else {
            *force_page |= !is_idle && self.controls.needs_page(session);
            return Ok(false);
        };
        let mut view = self.view.lock();
        let result = self.controls.apply_command(command, session, &view, force_page);
        if matches!(result, Ok(true)) {
            view.update(session, &self.controls)?;
        }
        reply_sender.send(result).ok();
        Ok(true)
    }

    /// Updates the page after a step of `session`.
    pub fn refresh(&mut self, session: &Session) -> Result<()> {
        if session.is_awaiting_picks() || session.is_finished() {
            return self.view.lock().update(session, &self.controls);
        }
        self.view.lock().state["generation"] = session.breeding().generation_count().into();
        Ok(())
    }
}
