//! Phenotypes and their labels.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::CreaturePhenotype;
use super::structure::{Shape, Structure};
use crate::config::BreedConfig;

/// The phenotype that is shown to a person.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Artifact {
    /// A Minecraft structure.
    Structure(Structure),
    /// A creature on its terrain.
    Creature(CreaturePhenotype),
}

impl Artifact {
    /// The JSON object that a judge program receives.
    pub fn to_json(&self, config: &BreedConfig) -> serde_json::Map<String, serde_json::Value> {
        match self {
            Self::Structure(structure) => structure.to_json(&config.structure),
            Self::Creature(phenotype) => phenotype.to_json(&config.world),
        }
    }

    /// The solid cells of a structure. A creature has none.
    pub fn compute_shape(&self, config: &BreedConfig) -> Shape {
        match self {
            Self::Structure(structure) => Shape::from_structure(structure, &config.structure),
            Self::Creature(_) => Shape::default(),
        }
    }

    /// A content hash, which identifies the artifact in the database and in the web pages.
    pub fn id(&self) -> u64 {
        compute_hash(self)
    }
}

pub(super) fn compute_hash(value: &impl Serialize) -> u64 {
    xxh3_64(&postcard::to_vec(value).expect("serialising plain data cannot fail"))
}

/// An artifact with the derived data that the breeding loop and the estimators need.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Candidate {
    /// The phenotype.
    pub artifact: Artifact,
    /// Equal for candidates that look identical.
    pub(super) phenotype_hash: u64,
    /// Equal for copies, which validation keeps in one fold. In the paper's encoding, a rotation counts as a copy.
    pub(super) canonical_hash: u64,
    /// Equal for candidates that differ only in details, such as the facing of stairs.
    pub(super) material_hash: u64,
    /// 1 if the candidate meets the minimum criterion, and lower the further it is from that.
    pub(super) viability: f64,
    /// The input of the feature estimator. The configuration determines its length.
    pub(super) features: Vec<f32>,
    /// The input of the network estimator: both CPPN outputs at each cell. Empty for the feature estimator.
    pub voxels: Vec<[f32; 2]>,
    #[serde(skip)]
    pub(super) shape: OnceLock<Shape>,
}

impl Candidate {
    /// The solid cells of a structure. A creature has none.
    pub(super) fn get_shape(&self, config: &BreedConfig) -> &Shape {
        self.shape.get_or_init(|| self.artifact.compute_shape(config))
    }

    /// Whether the candidate meets the minimum criterion.
    pub fn is_viable(&self) -> bool {
        self.viability >= 1.0
    }
}

/// A labelled candidate.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Label {
    pub candidate: std::sync::Arc<Candidate>,
    pub is_liked: bool,
    /// The probability that the estimator, active or not, predicted before it saw this label.
    pub prediction: Option<f64>,
}
