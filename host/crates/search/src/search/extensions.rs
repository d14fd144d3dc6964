//! A program's own measures, objective and emitters.

use std::sync::Arc;

use crate::archive::ExtensionInfo;
use crate::config::{CUSTOM, Config, DIMENSION_KEYS};
use crate::emitter::{DynEmitter, Emitter, WeightedEmitter, is_built_in};
use crate::error::SearchError;
use crate::measure::Measure;
use crate::objective::Objective;

#[derive(Clone)]
enum Extension {
    Measure(u8, Arc<dyn Measure>),
    Objective(String, Arc<dyn Objective>),
    Emitter(String, f64, Arc<dyn DynEmitter>),
}

/// The components that a program adds to a search. A stored run records their descriptions, and resumes only with
/// extensions that have the same ones in the same order.
#[derive(Clone, Default)]
pub struct Extensions(Vec<Extension>);

impl std::fmt::Debug for Extensions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Extensions({} components)", self.0.len())
    }
}

impl Extensions {
    /// Replaces the measure of the map's dimension with the index `axis`.
    pub fn with_measure(mut self, axis: u8, measure: impl Measure + 'static) -> Self {
        self.0.push(Extension::Measure(axis, Arc::new(measure)));
        self
    }

    /// Replaces the objective, including any preference. The metrics and the charts show it if the settings' `objective`
    /// is `custom`. The threshold and the result archives always use the fitness.
    pub fn with_objective(mut self, name: &str, objective: impl Objective + 'static) -> Self {
        self.0.push(Extension::Objective(name.to_owned(), Arc::new(objective)));
        self
    }

    /// Adds an emitter to MAP-Elites. Its `weight` is relative to those in the settings' `[emitters]`.
    pub fn with_emitter(mut self, name: &str, weight: f64, emitter: impl Emitter + 'static) -> Self {
        self.0.push(Extension::Emitter(name.to_owned(), weight, Arc::new(emitter)));
        self
    }

    /// Validates the extensions, and returns their descriptions.
    pub(super) fn describe(&self, config: &Config) -> Result<Vec<ExtensionInfo>, SearchError> {
        let descriptions: Vec<_> = self
            .0
            .iter()
            .map(|extension| match extension {
                Extension::Measure(axis, measure) => {
                    let description = measure.describe(config);
                    ExtensionInfo::Measure {
                        axis: *axis,
                        name: description.format_label(),
                        from: description.start,
                        to: description.end,
                    }
                }
                Extension::Objective(name, _) => ExtensionInfo::Objective { name: name.clone() },
                Extension::Emitter(name, weight, _) => ExtensionInfo::Emitter { name: name.clone(), weight: *weight },
            })
            .collect();
        let emitters = self.list_emitters();
        for description in &descriptions {
            let expected = match description {
                ExtensionInfo::Measure { axis, .. } if usize::from(*axis) >= config.get_measure_names().len() => {
                    "the index of one of the map's dimensions"
                }
                ExtensionInfo::Measure { from, to, .. } if !(from < to && (to - from).is_finite()) => {
                    "a finite, increasing range"
                }
                ExtensionInfo::Emitter { weight, .. } if !(0.0..f64::INFINITY).contains(weight) => {
                    "a finite weight of at least 0"
                }
                ExtensionInfo::Emitter { name, .. }
                    if is_built_in(name) || emitters.iter().filter(|other| other.0 == *name).count() > 1 =>
                {
                    "a name that no other emitter has"
                }
                _ => continue,
            };
            return Err(SearchError::InvalidExtension { name: description.name().to_owned(), expected });
        }
        Ok(descriptions)
    }

    /// Fails if `config` names a `custom` component that is not among these, or if these differ from the `stored` ones.
    pub fn check(&self, config: &Config, stored: Option<&[ExtensionInfo]>) -> Result<(), SearchError> {
        let descriptions = self.describe(config)?;
        if let Some(stored) = stored.filter(|&stored| stored != descriptions) {
            let [expected, found] = [stored, &descriptions].map(|list| match list {
                [] => "no extension".to_owned(),
                list => list.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
            });
            return Err(SearchError::ExtensionMismatch { expected, found });
        }
        let names = config.get_measure_names();
        let axis = (0..names.len()).find(|&axis| names[axis] == CUSTOM && self.find_measure(axis).is_none());
        let objective = (config.objective.0 == CUSTOM && self.find_objective().is_none()).then_some("objective");
        objective
            .or(axis.map(|axis| DIMENSION_KEYS[axis]))
            .map_or(Ok(()), |key| Err(SearchError::MissingExtension(key)))
    }

    pub(super) fn find_measure(&self, index: usize) -> Option<&dyn Measure> {
        self.0.iter().rev().find_map(|extension| match extension {
            Extension::Measure(axis, measure) if usize::from(*axis) == index => Some(&**measure),
            _ => None,
        })
    }

    pub(super) fn find_objective(&self) -> Option<&dyn Objective> {
        self.0.iter().rev().find_map(|extension| match extension {
            Extension::Objective(_, objective) => Some(&**objective),
            _ => None,
        })
    }

    pub(super) fn list_emitters(&self) -> Vec<WeightedEmitter> {
        let emitters = self.0.iter().filter_map(|extension| match extension {
            Extension::Emitter(name, weight, emitter) => Some((name.clone(), *weight, emitter.clone())),
            _ => None,
        });
        emitters.collect()
    }
}
