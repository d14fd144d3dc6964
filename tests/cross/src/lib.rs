//! The golden trace check as a WebAssembly export, for a target that has no command line.

use ambler_kernel::{Simd, golden};

/// Whether all the traces match.
#[allow(unsafe_code, reason = "the foreign caller needs an unmangled name")]
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn traces_match() -> bool {
    golden::check(Simd::Scalar).is_ok()
}
