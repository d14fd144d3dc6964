//! Running a breeding run with a source of labels, which is a program or a web page.
//!
//! [`run_breeding`] is the one loop that joins a [`Session`](crate::store::breeding::Session) with a [`LabelSource`].

mod driver;
#[cfg(feature = "evocraft")]
pub mod evocraft;
mod judge;

pub use driver::{Interaction, LabelSource, Observer, run_breeding};
pub use judge::ProgramJudge;
