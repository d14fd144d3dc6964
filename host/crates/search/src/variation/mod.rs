//! The mutation and crossover operators of creatures and terrains, and the perturbation of episodes.

pub mod cppn;
pub mod cppn_features;
pub mod genome;
pub mod perturbation;
pub mod weights;
