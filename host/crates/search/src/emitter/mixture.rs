//! Sampling an emitter for each new solution.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::interface::BoundEmitter;
use super::registry::EMITTERS;
use super::{DynEmitter, EmitterContext, EmitterResult};
use crate::config::Config;
use crate::error::{ComponentError, SearchError};
use crate::random::{Random, StreamId};
use crate::solution::Solution;

/// The serialised state of each emitter that has one, by name.
pub type EmitterStates = BTreeMap<String, Vec<u8>>;

/// A program's own emitter, with its name and its sampling weight.
pub type WeightedEmitter = (String, f64, Arc<dyn DynEmitter>);

struct Component<'a> {
    name: Arc<str>,
    /// The sum of the weights of the components up to and including this one.
    cumulative_weight: f64,
    emitter: &'a dyn DynEmitter,
    state: &'a [u8],
    ask: BoundEmitter<'a>,
}

/// The emitters that have a positive weight, with their states. There is at least one.
pub struct Mixture<'a>(Vec<Component<'a>>);

impl<'a> Mixture<'a> {
    pub fn new(
        config: &Config,
        extensions: &'a [WeightedEmitter],
        states: &'a EmitterStates,
    ) -> Result<Self, SearchError> {
        let built_in = EMITTERS.iter().map(|&(name, _, emitter, _)| (name, config.emitters.weights.0[name], emitter));
        let added = extensions.iter().map(|(name, weight, emitter)| (&**name, *weight, &**emitter));
        let (mut components, mut cumulative_weight) = (Vec::new(), 0.0);
        for (name, weight, emitter) in built_in.chain(added).filter(|&(_, weight, _)| weight > 0.0) {
            cumulative_weight += weight;
            let state = states.get(name).map_or_default(Vec::as_slice);
            let ask = emitter.bind_state(state).map_err(|error| to_state_error(name, error))?;
            components.push(Component { name: name.into(), cumulative_weight, emitter, state, ask });
        }
        if components.is_empty() { Err(SearchError::NoEmitter) } else { Ok(Self(components)) }
    }

    /// The index of the emitter of the solution with this `id`. It has its own random stream, so that the solution's
    /// other random choices do not depend on the set of emitters.
    fn sample_index(&self, seed: u64, id: u64) -> usize {
        let last = self.0.len() - 1;
        let point = Random::new([seed, id, 0], StreamId::Emitter).draw_fraction() * self.0[last].cumulative_weight;
        self.0.iter().position(|component| point < component.cumulative_weight).unwrap_or(last)
    }

    pub fn ask(&self, context: &mut EmitterContext) -> Solution {
        let component = &self.0[self.sample_index(context.config.seed, context.id)];
        let mut solution = (component.ask)(context);
        solution.provenance.emitter = Some(component.name.clone());
        solution
    }

    /// Passes each emitter the `results` of its solutions, and returns the new states.
    pub fn tell(
        &self,
        seed: u64,
        results: impl Iterator<Item = EmitterResult<'a>>,
    ) -> Result<EmitterStates, SearchError> {
        let mut groups = vec![Vec::new(); self.0.len()];
        results.for_each(|result| groups[self.sample_index(seed, result.solution.id)].push(result));
        let mut states = EmitterStates::new();
        for (Component { name, emitter, state, .. }, results) in self.0.iter().zip(groups) {
            let state = emitter.update_state(state, &results).map_err(|error| to_state_error(name, error))?;
            states.extend((!state.is_empty()).then(|| (name.to_string(), state)));
        }
        Ok(states)
    }
}

fn to_state_error(name: &str, source: ComponentError) -> SearchError {
    SearchError::Component { name: format!("the state of emitter {name:?}"), source }
}
