//! A run in memory, as it was read.

use ambler_search::config::Config;
use ambler_search::{Archives, Axis, GridArchive, Insertion, Iteration, MeasureSpace, SearchState};

use super::Versions;
use crate::files::describe_state;

/// A run as it was last saved.
#[derive(Clone, Debug)]
pub struct StoredRun {
    /// The format, physics and search versions that created the run.
    pub versions: Versions,
    /// Its settings.
    pub config: Config,
    /// Its archives and its algorithm's state.
    pub state: SearchState,
    /// The [digest](SearchState::compute_digest) of `state`.
    pub digest: String,
    /// Every iteration, from the first.
    pub history: Vec<Iteration>,
}

impl StoredRun {
    /// The map and the result archives.
    pub fn archives(&self) -> &Archives {
        &self.state.archives
    }

    /// `finished`, `running` or `stopped`, given whether a process [is writing](crate::files::is_being_written) it.
    pub fn describe_state(&self, is_being_written: bool) -> &'static str {
        describe_state(self.archives().stats().iterations >= self.config.iterations, is_being_written)
    }

    /// The axes of the map.
    pub fn describe_axes(&self) -> Vec<Axis> {
        MeasureSpace::new(&self.config, None).describe_axes(&self.archives().init.extensions)
    }

    /// The map as it was after this number of `iterations`.
    pub fn rebuild_map(&self, iterations: u64) -> GridArchive {
        let mut map = self.archives().map.to_empty();
        let history = self.history.iter().take(iterations.try_into().unwrap_or(usize::MAX));
        history.for_each(|iteration| iteration.apply_to(&mut map));
        map
    }

    /// Every insertion into the map, in order, with the measure space at its time.
    pub fn iter_insertions(&self) -> impl Iterator<Item = (&Insertion, MeasureSpace<'_>)> {
        let first = self.history.first().and_then(|iteration| iteration.encoder_updates.first());
        let with_updates = self.history.iter().scan(first, |latest, iteration| {
            Some((iteration, std::mem::replace(latest, iteration.encoder_updates.last().or(*latest))))
        });
        with_updates.flat_map(|(iteration, update)| {
            let space = MeasureSpace::new(&self.config, update.map(|update| &update.encoder));
            iteration.insertions.iter().map(move |insertion| (insertion, space))
        })
    }
}
