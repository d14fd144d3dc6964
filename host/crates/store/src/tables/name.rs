//! The names of the tables.

/// A table of a run, a study or a breeding run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::EnumMessage)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum TableName {
    /// The pair in each filled cell of the map.
    Elites,
    /// The pair in each filled cell of the reference map.
    Reference,
    /// The found terrains.
    Found,
    /// The solved terrains.
    Solved,
    /// Every pair that ever entered the map, in order.
    Insertions,
    /// The metrics after each iteration or generation.
    History,
    /// Each training of a learned map's autoencoder.
    Trainings,
    /// A study's medians and quartiles.
    Summary,
    /// A study's tests between variants.
    Tests,
    /// A study's runs, with their measures and the settings that vary.
    Runs,
    /// A breeding run's last generation.
    Population,
    /// A breeding run's picks.
    Favourites,
    /// Every candidate that a breeding run showed.
    Labels,
    /// Every generation of a breeding run.
    Candidates,
}
