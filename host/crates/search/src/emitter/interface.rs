//! The trait of all emitters.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::EmitterContext;
use crate::archive::AddStatus;
use crate::error::ComponentError;
use crate::solution::{EvaluatedSolution, Solution};

/// A source of new solutions. Any function from an [`EmitterContext`] to a solution is one that has no state.
pub trait Emitter: Send + Sync {
    /// Everything that changes during a run. The search saves it, and its digest covers it.
    type State: Default + Serialize + DeserializeOwned + Sync;

    /// Creates one solution. Calls run in parallel, so every random choice must come from `context.random`.
    fn ask(&self, state: &Self::State, context: &mut EmitterContext) -> Solution;

    /// Updates `state` after each iteration but the first, with the `results` of this emitter's solutions in batch order.
    fn tell(&self, _state: &mut Self::State, _results: &[EmitterResult]) {}
}

impl<F: Fn(&mut EmitterContext) -> Solution + Send + Sync> Emitter for F {
    type State = ();

    fn ask(&self, (): &(), context: &mut EmitterContext) -> Solution {
        self(context)
    }
}

/// How a new solution compares with the map as it was before its batch. Re-evaluation may still reject it later.
#[derive(Clone, Copy, Debug)]
pub struct EmitterResult<'a> {
    /// The solution.
    pub solution: &'a EvaluatedSolution,
    /// Whether it would fill or improve its cell.
    pub status: AddStatus,
    /// Its objective less that of the cell's elite, or its objective if the cell is empty.
    pub improvement: f64,
}

pub type BoundEmitter<'a> = Box<dyn Fn(&mut EmitterContext) -> Solution + Sync + 'a>;

/// An [`Emitter`] whose state is passed as postcard bytes. No bytes stand for the default state.
///
/// The state is serialised after every iteration, so a resumed run cannot differ from an uninterrupted one.
pub trait DynEmitter: Send + Sync {
    fn bind_state(&self, state: &[u8]) -> Result<BoundEmitter<'_>, ComponentError>;
    fn update_state(&self, state: &[u8], results: &[EmitterResult]) -> Result<Vec<u8>, ComponentError>;
}

impl<E: Emitter> DynEmitter for E {
    fn bind_state(&self, state: &[u8]) -> Result<BoundEmitter<'_>, ComponentError> {
        let state = decode_state::<E>(state)?;
        Ok(Box::new(move |context| self.ask(&state, context)))
    }

    fn update_state(&self, state: &[u8], results: &[EmitterResult]) -> Result<Vec<u8>, ComponentError> {
        let mut state = decode_state::<E>(state)?;
        self.tell(&mut state, results);
        Ok(postcard::to_vec(&state)?)
    }
}

fn decode_state<E: Emitter>(bytes: &[u8]) -> Result<E::State, ComponentError> {
    Ok(if bytes.is_empty() { E::State::default() } else { postcard::from_bytes(bytes)? })
}
