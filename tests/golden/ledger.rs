//! `ledger.txt` is an append-only manifest with the hash of every trace under every version, so a trace cannot change
//! unless a version does.

use ambler::kernel::PHYSICS_VERSION;
use ambler::search::SEARCH_VERSION;
use ambler::search::breed::BREEDING_VERSION;
use xxhash_rust::xxh3::xxh3_64;

/// Returns `(key, hash)` for each trace. A key consists of the versions and the trace name.
pub fn compute_entries(kernel_traces: &str, run_traces: &str) -> Vec<(String, String)> {
    let to_entry = |versions: &str, trace: &str| {
        let name = trace.split(' ').next().unwrap_or_default();
        (format!("{versions} {name}"), format!("{:016x}", xxh3_64(trace.as_bytes())))
    };
    let kernel_entries = kernel_traces.lines().map(|trace| to_entry(&format!("physics-{PHYSICS_VERSION}"), trace));
    let to_run_entry = |trace: &str| match trace.starts_with("breed-") {
        true => to_entry(&format!("physics-{PHYSICS_VERSION}-breeding-{BREEDING_VERSION}"), trace),
        false => to_entry(&format!("physics-{PHYSICS_VERSION}-search-{SEARCH_VERSION}"), trace),
    };
    kernel_entries.chain(run_traces.lines().map(to_run_entry)).collect()
}

/// The hash that the ledger first recorded for a key.
pub fn find_hash<'a>(ledger: &'a str, key: &str) -> Option<&'a str> {
    ledger.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
}
