//! Running creatures on terrains that their search never saw.

use std::collections::HashMap;

use ambler_eval::Evaluator;
use ambler_kernel::episode::End;
use ambler_search::episode::{Course, CreatureSpec, EpisodeSpec, World};
use ambler_search::statistics::quantile;
use ambler_search::{Cell, GridArchive};
use serde::Serialize;

use crate::{Error, Result};

/// Where a creature comes from.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CreatureSource {
    /// A cell of a run's map.
    Cell(Cell),
    /// A line of a file, from 1.
    Line(u64),
}

/// A creature to test.
#[derive(Clone, Debug)]
pub struct TestSubject {
    /// Where it comes from.
    pub source: CreatureSource,
    /// The creature.
    pub creature: CreatureSpec,
    /// The world that it runs in.
    pub world: World,
}

impl TestSubject {
    /// The elites of `map`, in `world`.
    pub fn list_elites(map: &GridArchive, world: World) -> Vec<Self> {
        map.elites()
            .map(|(cell, elite)| Self { source: CreatureSource::Cell(cell), creature: elite.genome.into(), world })
            .collect()
    }
}

/// The results of all creatures on one course.
#[derive(Clone, Debug, Serialize)]
pub struct CourseResult {
    /// The course's name.
    pub name: String,
    /// The best creature's fitness.
    pub best: f64,
    /// The median of the creatures' fitness.
    pub median: f64,
    /// The number of creatures that finished the course.
    pub finished: u64,
    /// Where the best creature comes from. Of equal ones it is the first to arrive.
    #[serde(flatten)]
    pub source: CreatureSource,
    /// The best creature's genome, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub genome: Option<String>,
}

/// The results of all creatures on all courses.
#[derive(Clone, Debug, Serialize)]
pub struct TestReport {
    /// The number of creatures.
    pub num_elites: u64,
    /// The mean over the courses of the best creature's fitness.
    pub mean_best: f64,
    /// The mean over the courses of the median fitness.
    pub mean_median: f64,
    /// In the order of the courses.
    pub courses: Vec<CourseResult>,
}

/// Runs each of the `subjects` on every course. Those with the same genome and world share one episode.
pub fn test_creatures(
    subjects: &[TestSubject],
    courses: &[Course],
    evaluator: &mut dyn Evaluator,
) -> Result<TestReport> {
    let (mut distinct, mut indices) = (Vec::<&TestSubject>::new(), HashMap::new());
    let entries = subjects.iter().map(|subject| {
        let index = subject.creature.as_genome().map(|genome| *indices.entry(genome).or_insert(distinct.len()));
        let index = index.filter(|&index| distinct.get(index).is_some_and(|other| other.world == subject.world));
        (
            subject,
            index.unwrap_or_else(|| {
                distinct.push(subject);
                distinct.len() - 1
            }),
        )
    });
    let entries: Vec<_> = entries.collect();
    let test_course = |Course { name, terrain }: &Course| {
        let to_spec =
            |subject: &&TestSubject| EpisodeSpec::new(subject.creature.clone(), terrain.clone(), subject.world);
        let outcomes = evaluator.evaluate(&distinct.iter().map(to_spec).collect::<Vec<_>>())?;
        let best = entries.iter().min_by_key(|&&(_, index)| (-outcomes[index].fitness, outcomes[index].steps));
        let &(subject, best_index) = best.ok_or(Error::NoElites)?;
        let fitness: Vec<f64> = entries.iter().map(|&(_, index)| outcomes[index].fitness.into()).collect();
        Ok(CourseResult {
            name: name.clone(),
            best: outcomes[best_index].fitness.into(),
            median: quantile(&fitness, 0.5).unwrap_or_default(),
            finished: entries.iter().filter(|&&(_, index)| outcomes[index].end == End::Finished).count() as u64,
            source: subject.source,
            genome: subject.creature.as_genome().map(ToString::to_string),
        })
    };
    let courses = courses.iter().map(test_course).collect::<Result<Vec<_>>>()?;
    let compute_mean = |value: fn(&CourseResult) -> f64| courses.iter().map(value).sum::<f64>() / courses.len() as f64;
    Ok(TestReport {
        num_elites: entries.len() as u64,
        mean_best: compute_mean(|course| course.best),
        mean_median: compute_mean(|course| course.median),
        courses,
    })
}
