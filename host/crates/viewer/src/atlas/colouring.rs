//! Colouring the elites by a recorded value.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ambler_kernel::episode::{Behaviour, COURSE_UNITS};
use ambler_kernel::physics::STEPS_PER_SECOND;
use ambler_search::{Axis, EvaluatedSolution};

use super::Atlas;
use crate::charts::{ColourKey, OTHERS, colour_scale, list_category_colours, to_shade};

/// The less frequent categories share one colour.
const MAX_CATEGORIES: usize = 9;
/// The colour of an elite that lacks the value.
const MISSING_COLOUR: &str = "#bbc1c7";

/// A property that divides solutions into categories.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Category {
    BodyPlan,
    Founder,
    Emitter,
    Ending,
}

impl Category {
    /// The name of the category of `solution`, if it is recorded. A body plan's is its tree.
    pub fn get_name(self, solution: &EvaluatedSolution) -> Option<String> {
        let record = solution.record.as_ref();
        match self {
            Self::BodyPlan => Some(solution.encode_body_plan()),
            Self::Founder => solution.founder.map(|id| format!("pair {id}")),
            Self::Emitter => Some(record?.provenance.emitter.as_deref().unwrap_or("initial").to_owned()),
            Self::Ending => Some(record?.end.name().to_owned()),
        }
    }
}

/// The most frequent of `names`, in descending order, and then [`OTHERS`] if there are more.
pub(crate) fn rank_categories<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut ranked: Vec<_> = counts.keys().copied().collect();
    ranked.sort_by_key(|name| (*name == OTHERS, Reverse(counts[name])));
    if ranked.len() > MAX_CATEGORIES {
        ranked.splice(MAX_CATEGORIES.., [OTHERS]);
    }
    ranked.into_iter().map(String::from).collect()
}

enum Source {
    Score,
    Quantity(&'static str, fn(&EvaluatedSolution) -> Option<f64>),
    Category(Category),
}

pub(crate) struct Colouring {
    pub key: &'static str,
    title: &'static str,
    source: Source,
}

fn get_behaviour(solution: &EvaluatedSolution) -> Option<Behaviour> {
    solution.record.as_ref().map(|record| record.behaviour)
}

const fn declare(key: &'static str, title: &'static str, source: Source) -> Colouring {
    Colouring { key, title, source }
}

/// The first six are in reports.
static COLOURINGS: [Colouring; 15] = {
    use Source::Quantity;
    [
        declare("score", "", Source::Score),
        declare(
            "time",
            "Time to finish",
            Quantity("s", |elite| {
                (elite.fitness >= COURSE_UNITS).then(|| f64::from(elite.steps) / f64::from(STEPS_PER_SECOND))
            }),
        ),
        declare("modules", "Modules", Quantity("", |elite| Some(elite.modules.into()))),
        declare("motor-work", "Motor work", Quantity("J", |elite| Some(get_behaviour(elite)?.motor_work.to_num()))),
        declare("body-plan", "Body plan", Source::Category(Category::BodyPlan)),
        declare("founder", "Founder", Source::Category(Category::Founder)),
        declare("emitter", "Emitter", Source::Category(Category::Emitter)),
        declare("ending", "Ending", Source::Category(Category::Ending)),
        declare("difficulty", "Difficulty", Quantity("", |elite| Some(elite.ground.compute_difficulty().into()))),
        declare("iteration", "Iteration", Quantity("", |elite| Some(elite.iteration as f64))),
        declare(
            "ground-share",
            "Time on the ground",
            Quantity("%", |elite| {
                Some(100.0 * f64::from(get_behaviour(elite)?.grounded_steps) / f64::from(elite.steps))
            }),
        ),
        declare("turns", "Turns", Quantity("", |elite| Some(get_behaviour(elite)?.turns.to_num()))),
        declare("clearance", "Clearance", Quantity("m", |elite| Some(get_behaviour(elite)?.clearance.into()))),
        declare("jump-height", "Jump height", Quantity("m", |elite| Some(get_behaviour(elite)?.jump_height.into()))),
        declare("elevation", "Final elevation", Quantity("m", |elite| Some(get_behaviour(elite)?.elevation.into()))),
    ]
};

/// The colours of an atlas.
pub(crate) struct Shading {
    pub key: ColourKey,
    pub palette: Vec<String>,
    /// Each entry's index into `palette`.
    pub shades: Vec<usize>,
    /// Each entry's value as text, if it has one.
    pub values: Vec<Option<String>>,
}

impl Shading {
    fn from_values(values: Vec<Option<f64>>, scale: Axis) -> Self {
        let palette = [colour_scale(), vec![MISSING_COLOUR.to_owned()]].concat();
        let shades = values.iter().map(|value| value.map_or(palette.len() - 1, |value| to_shade(value, &scale)));
        let format_value = |value: f64| format!("{} {}", (value * 100.0).round() / 100.0, scale.unit).trim().to_owned();
        let texts = values.iter().map(|value| value.map(format_value)).collect();
        Self { shades: shades.collect(), values: texts, palette, key: ColourKey::Scale(scale) }
    }
}

impl Colouring {
    /// The colouring with `key`, or else the one by score.
    pub fn find(key: &str) -> &'static Self {
        COLOURINGS.iter().find(|colouring| colouring.key == key).unwrap_or(&COLOURINGS[0])
    }

    /// The colourings for which any entry of `atlas` has a value. The one by score is first.
    pub fn list_available(atlas: &Atlas, is_for_report: bool) -> impl Iterator<Item = &'static Self> {
        let elites = || atlas.entries.iter().map(|entry| &*entry.elite);
        COLOURINGS.iter().take(if is_for_report { 6 } else { usize::MAX }).filter(move |colouring| {
            match colouring.source {
                Source::Score => true,
                Source::Quantity(_, get_value) => elites().any(|elite| get_value(elite).is_some()),
                Source::Category(category) => elites().any(|elite| category.get_name(elite).is_some()),
            }
        })
    }

    pub fn get_title<'a>(&self, objective: &'a Axis) -> &'a str {
        if self.title.is_empty() { &objective.title } else { self.title }
    }

    /// `objective` is the scale of the scores. Any other scale spans the values in `atlas`.
    pub fn apply(&self, atlas: &Atlas, objective: &Axis) -> Shading {
        let entries = atlas.entries.iter();
        match self.source {
            Source::Score => Shading::from_values(entries.map(|entry| Some(entry.score)).collect(), objective.clone()),
            Source::Quantity(unit, get_value) => {
                let values: Vec<_> = entries.map(|entry| get_value(&entry.elite)).collect();
                let [start, end] =
                    [f64::min, f64::max].map(|select| values.iter().flatten().copied().reduce(select).unwrap_or(0.0));
                Shading::from_values(
                    values,
                    Axis::new(self.title, unit, [start, if end > start { end } else { start + 1.0 }]),
                )
            }
            Source::Category(category) => {
                let values: Vec<_> = entries.map(|entry| category.get_name(&entry.elite)).collect();
                let names = values.iter().map(|name| name.as_deref().unwrap_or(OTHERS));
                let legend = rank_categories(names.clone());
                let shades =
                    names.map(|name| legend.iter().position(|other| other == name).unwrap_or(legend.len() - 1));
                Shading {
                    shades: shades.collect(),
                    palette: list_category_colours(&legend),
                    key: ColourKey::Legend(legend),
                    values,
                }
            }
        }
    }
}
