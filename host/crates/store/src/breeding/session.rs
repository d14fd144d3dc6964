//! A breeding run that is saved as it progresses.

use std::path::Path;

use ambler_kernel::Simd;
use ambler_search::breed::{Artifact, Breeding, CreatureGenotype, Evaluate, Generation, Selection};
use ambler_search::config::{BreedConfig, Kind};

use super::write::BreedingWriter;
use super::{CandidateFilter, Header, read_breeding};
use crate::error::{Result, StoreError};

/// Generations that the estimator judges are saved in groups of this size. A killed process loses no pick, and the
/// unsaved generations are recomputed on resume.
const GENERATIONS_PER_SAVE: usize = 10;

const MAX_NAME_CHARACTERS: usize = 60;

/// An open breeding run, with exclusive write access.
pub struct Session {
    writer: BreedingWriter,
    breeding: Breeding,
    /// Picks that are stored but not yet applied to `breeding`.
    picks: Option<Selection>,
    unsaved: Vec<Generation>,
}

impl Session {
    /// Creates a run in `directory`. Fails if the directory already holds one.
    pub fn create(
        directory: &Path,
        kind: Kind,
        config: BreedConfig,
        initial_population: Vec<CreatureGenotype>,
    ) -> Result<Self> {
        config.check(kind)?;
        let breeding = Breeding::new(kind, &config, initial_population);
        let writer = BreedingWriter::create(directory, kind, config, &breeding)?;
        Ok(Self { writer, breeding, picks: None, unsaved: Vec::new() })
    }

    /// Locks and opens the run in `directory`.
    pub fn resume(directory: &Path) -> Result<Self> {
        let (writer, breeding, picks) = BreedingWriter::resume(directory)?;
        Ok(Self { writer, breeding, picks, unsaved: Vec::new() })
    }

    /// The run's metadata.
    pub fn header(&self) -> &Header {
        self.writer.header()
    }

    /// The settings.
    pub fn config(&self) -> &BreedConfig {
        &self.header().config
    }

    /// The state of the breeding loop.
    pub fn breeding(&self) -> &Breeding {
        &self.breeding
    }

    /// Whether a page waits for [`Session::submit_picks`].
    pub fn is_awaiting_picks(&self) -> bool {
        self.picks.is_none() && !self.breeding.page().is_empty() && !self.is_finished()
    }

    /// Whether all planned generations have been judged.
    pub fn is_finished(&self) -> bool {
        self.breeding.generation_count() >= self.config().generations
    }

    /// Sets the planned number of generations. `total` includes those that are already judged.
    pub fn set_generations(&mut self, total: u64) -> Result<()> {
        let config = BreedConfig { generations: total, ..self.config().clone() };
        let judged = self.breeding.generation_count() + u64::from(self.picks.is_some());
        config.check(self.header().kind)?;
        if total < judged {
            return Err(StoreError::invalid_input(
                "generations",
                format!("expected a total of at least the {judged} generations that are judged, found {total}"),
            ));
        }
        self.writer.set_config(config)
    }

    /// Starts a run of structures again with other settings. Fails if that would discard a verdict or a tick.
    pub fn restart(&mut self, config: BreedConfig) -> Result<()> {
        let run = read_breeding(&self.header().directory, CandidateFilter::Favourites)?;
        if run.header.kind != Kind::Structures || !run.verdicts.is_empty() || !run.ticks.is_empty() {
            return Err(StoreError::invalid_input("settings", "they can change only while no structure is picked"));
        }
        config.check(Kind::Structures)?;
        let breeding = Breeding::new(Kind::Structures, &config, Vec::new());
        self.writer.restart(config, &breeding)?;
        (self.breeding, self.unsaved) = (breeding, Vec::new());
        Ok(())
    }

    /// Stores or removes the tick of the person `name` on a card of `generation`. It is durable once this returns.
    pub fn set_tick(&mut self, generation: u64, artifact: &Artifact, name: &str, is_ticked: bool) -> Result<()> {
        self.writer.set_tick(generation, artifact, check_name(name)?, is_ticked)
    }

    /// Stores the `selection` of the judge `name`. It is durable once this returns.
    pub fn submit_picks(&mut self, name: &str, selection: Selection, by_program: bool) -> Result<()> {
        let mut positions = selection.picks.iter().chain(&selection.unseen).chain(&selection.focus);
        if !self.is_awaiting_picks() || positions.any(|&position| position >= self.breeding.page().len()) {
            return Err(StoreError::invalid_input("picks", "these picks are not on the page"));
        }
        let name = if by_program { name } else { check_name(name)? };
        self.writer.add_picks(self.breeding.generation_count(), name, &selection, by_program)?;
        self.picks = Some(selection);
        Ok(())
    }

    /// Whether [`Session::undo`] has a page to revert to.
    pub fn can_undo(&self) -> Result<bool> {
        self.writer.can_undo()
    }

    /// Reverts to the last judged page, and deletes all later generations.
    pub fn undo(&mut self) -> Result<()> {
        (self.breeding, self.picks, self.unsaved) = (self.writer.undo()?, None, Vec::new());
        Ok(())
    }

    /// Trains on the stored picks, or breeds a generation. With `force_page`, that generation gets a page if possible.
    /// Returns the generation if it has been judged. The session must be neither awaiting picks nor finished.
    pub fn step<E: From<StoreError>>(
        &mut self,
        force_page: bool,
        simd: Simd,
        evaluate: &mut Evaluate<E>,
    ) -> Result<Option<Generation>, E> {
        let generation = match self.picks.take() {
            Some(picks) => Some(self.breeding.submit_picks(&picks, &self.writer.header().config, simd)),
            None => self.breeding.step(&self.writer.header().config, force_page, simd, evaluate)?,
        };
        self.unsaved.extend(generation.clone());
        if generation.is_none() || self.is_finished() || self.unsaved.len() >= GENERATIONS_PER_SAVE {
            self.save()?;
        }
        Ok(generation)
    }

    /// Saves the current state and the unsaved generations.
    pub fn save(&mut self) -> Result<()> {
        self.writer.save(&self.breeding, &self.unsaved)?;
        self.unsaved.clear();
        Ok(())
    }
}

/// Returns a person's `name` without surrounding spaces, if it is valid.
fn check_name(name: &str) -> Result<&str> {
    if name.chars().count() > MAX_NAME_CHARACTERS || name.contains(char::is_control) {
        let message = format!("expected a name of at most {MAX_NAME_CHARACTERS} printable characters");
        return Err(StoreError::invalid_input("name", message));
    }
    Ok(name.trim())
}
