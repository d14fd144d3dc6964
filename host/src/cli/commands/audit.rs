//! `audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use ambler_search::format_cell;
use ambler_store::run::read_run;
use clap::Args;
use log::{info, warn};

use super::verify::describe_physics_mismatch;
use crate::audit::{self, Audit, MAX_FAILURE_RATE, MIN_RETAINED_FRACTION, Reevaluation};
use crate::cli::console::print_line;
use crate::cli::error::{Error, Result};
use crate::cli::evaluator_args::EvaluatorArgs;

/// The number of elites that are listed, from the one that loses the most.
const MAX_LISTED: usize = 5;

#[derive(Args)]
pub struct AuditArgs {
    /// The run's directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Print one JSON object, with every elite
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    evaluator_args: EvaluatorArgs,
}

pub fn audit_run(AuditArgs { directory, json, evaluator_args }: AuditArgs, output: &mut dyn Write) -> Result<()> {
    let run = read_run(&directory)?;
    if run.archives().map.elites().len() == 0 {
        return Err(Error::usage(directory.display(), "the run has no elites yet"));
    }
    if let Some(reason) = describe_physics_mismatch(&run) {
        warn!("{reason}, so a loss may come from that too");
    }
    let audits = [
        ("nudge", "After a 1 mm nudge", evaluator_args.run(|evaluator| Ok(audit::audit_nudge(&run, evaluator)?))?),
        #[cfg(feature = "box2d")]
        ("box2d", "In Box2D 3", audit::audit_box2d(&run)),
    ];
    if json {
        let by_key: std::collections::BTreeMap<_, _> = audits.iter().map(|(key, _, audit)| (key, audit)).collect();
        print_line(output, serde_json::to_string(&by_key).map_err(io::Error::from)?)?;
    } else {
        audits.iter().try_for_each(|(_, title, audit)| print_line(output, format_audit(title, audit)))?;
    }
    if cfg!(not(feature = "box2d")) {
        info!("Not run in Box2D: that needs a build with `--features box2d`.");
    }
    let Some((key, _, audit)) = audits.iter().find(|(.., audit)| !audit.passed) else { return Ok(()) };
    let [retained, min_retained, failed, max_failed] = to_percentages(audit);
    Err(Error::Failed(format!(
        "audit `{key}` failed: retained {0} {retained:.1}% (minimum {min_retained:.0}%), elites below half their {0} {failed:.1}% (maximum {max_failed:.0}%)",
        audit.quantity
    )))
}

/// The retained fitness and its minimum, then the failure rate and its maximum.
fn to_percentages(audit: &Audit) -> [f64; 4] {
    [audit.retained_fraction, MIN_RETAINED_FRACTION, audit.failure_rate, MAX_FAILURE_RATE].map(|value| 100.0 * value)
}

fn format_audit(title: &str, audit: &Audit) -> String {
    let [retained, min_retained, failed, max_failed] = to_percentages(audit);
    let mut text = format!(
        "{title}, {} elites keep {retained:.1}% of their {} (at least {min_retained:.0}% passes), \
         and {failed:.1}% keep less than half (at most {max_failed:.0}% passes).",
        audit.elites.len(),
        audit.quantity,
    );
    for &Reevaluation { cell, original_fitness, fitness } in audit.elites.iter().take(MAX_LISTED) {
        if original_fitness - fitness >= 0.1 {
            text += &format!("\n  cell {} falls from {original_fitness:.1} to {fitness:.1}", format_cell(cell));
        }
    }
    text
}
