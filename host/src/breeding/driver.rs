//! The loop that alternates between collecting labels and breeding.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ambler_eval::Evaluator;
use ambler_kernel::Simd;
use ambler_search::breed::Generation;
use ambler_store::breeding::Session;

use crate::Result;

/// What a [`LabelSource`] did when it was polled.
pub enum Interaction {
    /// It did not change the session.
    Idle,
    /// It may have changed the session.
    Acted,
    /// It will do nothing more, so the loop ends.
    Closed,
}

/// Supplies the labels for a breeding run's pages.
pub trait LabelSource {
    /// Lets the source update `session`. It may block while the session awaits labels or is finished, but not once
    /// `stop` is set. It sets `force_page` to request a page for the next generation even if the estimator could judge
    /// it.
    fn poll(&mut self, session: &mut Session, force_page: &mut bool, stop: &AtomicBool) -> Result<Interaction>;

    /// Called after each [`Session::step`].
    fn on_step(&mut self, _session: &Session) -> Result<()> {
        Ok(())
    }
}

#[cfg(feature = "viewer")]
impl LabelSource for ambler_viewer::LabelingPage {
    fn poll(&mut self, session: &mut Session, force_page: &mut bool, _: &AtomicBool) -> Result<Interaction> {
        Ok(if self.handle_next_command(session, force_page)? { Interaction::Acted } else { Interaction::Idle })
    }

    fn on_step(&mut self, session: &Session) -> Result<()> {
        Ok(self.refresh(session)?)
    }
}

/// Called after each change of the session, with the generation that was judged, if any.
pub type Observer<'a> = dyn FnMut(&Session, Option<&Generation>) -> Result<()> + 'a;

/// Breeds until `stop` is set or `source` closes. With `force_page`, the next generation gets a page.
pub fn run_breeding(
    session: &mut Session,
    source: &mut dyn LabelSource,
    mut force_page: bool,
    (evaluator, simd): (&mut dyn Evaluator, Simd),
    stop: &AtomicBool,
    observe: &mut Observer,
) -> Result<()> {
    while !stop.load(Relaxed) {
        match source.poll(session, &mut force_page, stop)? {
            Interaction::Closed => break,
            Interaction::Acted => observe(session, None)?,
            Interaction::Idle if session.is_awaiting_picks() || session.is_finished() => {}
            Interaction::Idle => {
                let generation =
                    session.step::<crate::Error>(force_page, simd, &mut |specs| Ok(evaluator.evaluate(specs)?))?;
                observe(session, generation.as_ref())?;
                force_page &= !session.is_awaiting_picks();
                source.on_step(session)?;
            }
        }
    }
    Ok(())
}
