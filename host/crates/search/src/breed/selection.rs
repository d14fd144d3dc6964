//! The judgement of one page.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// What a judge did with a page. Each number is a position on the page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Selection {
    /// The candidates that the judge liked.
    pub picks: BTreeSet<usize>,
    /// The candidates that the judge never saw, which get no label unless they are picks.
    pub unseen: BTreeSet<usize>,
    /// A pick of which the next page shows variations.
    pub focus: Option<usize>,
}

impl From<BTreeSet<usize>> for Selection {
    fn from(picks: BTreeSet<usize>) -> Self {
        Self { picks, ..Self::default() }
    }
}

/// What the following generations need to know of the last page.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct PageSummary {
    pub label_count: u32,
    pub pick_count: u32,
    /// The index in the population of [`Selection::focus`], until the next generation is bred.
    pub focus: Option<u32>,
}

impl PageSummary {
    pub fn is_rejected(&self) -> bool {
        self.label_count > 0 && self.pick_count == 0
    }

    pub fn compute_pick_fraction(&self) -> f64 {
        f64::from(self.pick_count) / f64::from(self.label_count.max(1))
    }
}
