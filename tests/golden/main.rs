//! The golden traces, at every SIMD level that this CPU supports.

mod ledger;

use ambler::evaluate::CpuEvaluator;
use ambler::kernel::golden::{self, Mismatch};
use ambler::kernel::{PHYSICS_VERSION, Simd};
use ambler::verify;

#[test]
fn kernel_traces_match_at_every_simd_level() {
    for simd in Simd::available() {
        golden::check(simd).unwrap_or_else(|mismatch| panic!("{}: {mismatch}", simd.name()));
    }
}

#[test]
fn short_runs_match_golden_digests() {
    verify::check_runs(&mut CpuEvaluator::default(), Simd::detect()).unwrap();
}

#[test]
fn no_trace_is_changed_or_removed_without_new_version() {
    let (text, entries) = (include_str!("ledger.txt"), ledger::compute_entries(golden::TRACES, verify::RUN_TRACES));
    assert_eq!(
        entries.len(),
        golden::TRACE_COUNT + verify::list_golden_runs().len() + verify::list_golden_breeding_runs().len()
    );
    for (key, hash) in &entries {
        assert_eq!(ledger::find_hash(text, key), Some(&**hash), "the hash of {key} differs from ledger.txt");
    }
    let recorded = text.lines().filter(|line| line.starts_with(&format!("physics-{PHYSICS_VERSION} ")));
    assert_eq!(recorded.count(), golden::TRACE_COUNT, "a trace of this version has been removed");
}

#[test]
fn mismatch_reports_first_step_and_body() {
    let line = golden::TRACES.lines().max_by_key(|line| line.len()).unwrap();
    let trace = line.split(' ').next().unwrap();
    let check_corrupted = |positions: &[(usize, usize)]| {
        let mut fields: Vec<String> = line.split(' ').map(String::from).collect();
        for &(field, digit) in positions {
            let replacement = if fields[field][digit..].starts_with('0') { "1" } else { "0" };
            fields[field].replace_range(digit..=digit, replacement);
        }
        golden::check_against(Simd::detect(), &golden::TRACES.replace(line, &fields.join(" ")))
    };
    // Field 0 is the trace name, so step 40 is field 41.
    assert_eq!(check_corrupted(&[(41, 9), (41, 12), (60, 0)]), Err(Mismatch { trace, location: Some((40, 2)) }));
    assert_eq!(check_corrupted(&[(line.split(' ').count() - 1, 3)]), Err(Mismatch { trace, location: None }));
}
