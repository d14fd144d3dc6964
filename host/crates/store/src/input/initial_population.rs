//! Reading the solutions that a new run starts from.

use std::io::Read;
use std::path::Path;

use ambler_search::config::WorldSettings;
use ambler_search::{InitialSolution, MAX_INITIAL_SOLUTIONS};

use super::iter_case_lines;
use crate::error::{Result, StoreError};
use crate::run::read_run;

/// The solutions of a run's first iteration. The default is empty, which makes the search generate random ones.
#[derive(Clone, Debug, Default)]
pub struct InitialPopulation {
    /// The solutions.
    pub solutions: Vec<InitialSolution>,
    /// The world that the new run inherits. It is `None` if the solutions do not all have the same one.
    pub world: Option<WorldSettings>,
}

impl InitialPopulation {
    /// Reads the elites of the run directory at `path`, or the cases of the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        if !path.is_dir() {
            let file = std::fs::File::open(path).map_err(|error| StoreError::invalid_input(&name, error))?;
            return Self::from_cases(file, &name);
        }
        let run = read_run(path)?;
        let solutions: Vec<_> = run.archives().map.elites().map(|(_, elite)| InitialSolution::from(&**elite)).collect();
        if !(1..=MAX_INITIAL_SOLUTIONS).contains(&solutions.len()) {
            let message = format!("expected 1 to {MAX_INITIAL_SOLUTIONS} elites, found {}", solutions.len());
            return Err(StoreError::invalid_input(name, message));
        }
        Ok(Self { solutions, world: Some(run.config.world) })
    }

    /// Reads the cases of `input`. `name` identifies the input in error messages.
    pub fn from_cases(input: impl Read, name: &str) -> Result<Self> {
        let cases = iter_case_lines(input)
            .take(MAX_INITIAL_SOLUTIONS + 1)
            .map(|line| {
                let (spec, world) = line.parse(name)?;
                let message = "a search varies genomes, so it cannot start from a case with `creature`";
                let genome = spec.creature.as_genome();
                let genome = genome
                    .ok_or_else(|| StoreError::invalid_input(format!("{name}, line {}", line.number), message))?;
                Ok((InitialSolution::new(*genome, spec.terrain), world))
            })
            .collect::<Result<Vec<_>>>()?;
        let (_, first_world) = cases.first().ok_or_else(|| StoreError::invalid_input(name, "found no case"))?;
        if cases.len() > MAX_INITIAL_SOLUTIONS {
            return Err(StoreError::invalid_input(name, format!("expected at most {MAX_INITIAL_SOLUTIONS} cases")));
        }
        let world =
            cases.iter().all(|(_, world)| world.to_world() == first_world.to_world()).then(|| first_world.clone());
        Ok(Self { solutions: cases.into_iter().map(|(solution, _)| solution).collect(), world })
    }

    /// A warning for the user if the solutions have different worlds.
    pub fn get_warning(&self) -> Option<&'static str> {
        let warning = "the cases to start from have different worlds, so the run inherits none of them";
        (self.world.is_none() && !self.solutions.is_empty()).then_some(warning)
    }
}
