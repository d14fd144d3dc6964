//! File locks. The operating system releases a lock however its process ends, so locks never go stale.
//!
//! On Linux and macOS they are `fcntl` locks that belong to the open file description. Cluster file systems pass `fcntl`
//! locks between their machines, where `flock` may be local to one. Unlike traditional `fcntl` locks, these also
//! conflict within a process, and closing another descriptor of the file does not release them.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

pub use system::{HAS_BYTE_RANGES, set_lock};

const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Offsets in a file. They may be beyond its end.
pub type ByteRange = std::ops::Range<i32>;

const WHOLE_FILE: ByteRange = 0..i32::MAX;

#[derive(Clone, Copy)]
pub enum LockMode {
    Shared,
    Exclusive,
    Unlocked,
}

/// Calls `attempt` until it returns `true` or `timeout` has passed, and returns its last result.
pub fn retry_until_timeout(timeout: Duration, mut attempt: impl FnMut() -> io::Result<bool>) -> io::Result<bool> {
    let start = Instant::now();
    while !attempt()? {
        if start.elapsed() >= timeout {
            return Ok(false);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(true)
}

/// An exclusive lock on an empty file, which is released when this is dropped.
pub struct LockFile(File);

impl LockFile {
    /// Creates the file if it is missing. Returns `None` if it is still locked after `timeout`.
    pub fn acquire(path: &Path, timeout: Duration) -> io::Result<Option<Self>> {
        let file = File::options().create(true).append(true).read(true).open(path)?;
        let is_acquired = retry_until_timeout(timeout, || set_lock(&file, WHOLE_FILE, LockMode::Exclusive))?;
        Ok(is_acquired.then(|| Self(file)))
    }

    /// Whether any process holds the lock at `path`.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| system::is_locked_exclusively(&file))
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // Closing is not enough, as a forked child shares the open file description.
        set_lock(&self.0, WHOLE_FILE, LockMode::Unlocked).ok();
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
#[expect(unsafe_code, reason = "no safe binding has these locks on both systems")]
mod system {
    use std::os::fd::AsRawFd;

    use super::*;

    /// Whether [`set_lock`] locks only the bytes that it is given.
    pub const HAS_BYTE_RANGES: bool = true;

    fn call_fcntl(file: &File, command: libc::c_int, range: ByteRange, mode: LockMode) -> io::Result<libc::flock> {
        // SAFETY: `flock` has only integer fields, for which zero is valid. `l_pid` must be zero for these commands.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = match mode {
            LockMode::Shared => libc::F_RDLCK,
            LockMode::Exclusive => libc::F_WRLCK,
            LockMode::Unlocked => libc::F_UNLCK,
        } as _;
        (lock.l_whence, lock.l_start, lock.l_len) = (libc::SEEK_SET as _, range.start as _, range.len() as _);
        // SAFETY: the descriptor is open, and both commands take a pointer to one `flock`, which outlives the call.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) };
        if status == 0 { Ok(lock) } else { Err(io::Error::last_os_error()) }
    }

    /// Never waits. Returns `false`, with nothing changed, if another lock conflicts.
    pub fn set_lock(file: &File, range: ByteRange, mode: LockMode) -> io::Result<bool> {
        match call_fcntl(file, libc::F_OFD_SETLK, range, mode) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES | libc::EINTR)) => Ok(false),
            result => result.map(|_| true),
        }
    }

    pub fn is_locked_exclusively(file: &File) -> bool {
        call_fcntl(file, libc::F_OFD_GETLK, WHOLE_FILE, LockMode::Shared)
            .is_ok_and(|lock| lock.l_type != libc::F_UNLCK as libc::c_short)
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod system {
    use std::fs::TryLockError;

    use super::*;

    /// Whether [`set_lock`] locks only the bytes that it is given.
    pub const HAS_BYTE_RANGES: bool = false;

    /// Never waits. Returns `false`, with nothing changed, if another lock conflicts.
    pub fn set_lock(file: &File, _: ByteRange, mode: LockMode) -> io::Result<bool> {
        let result = match mode {
            LockMode::Shared => file.try_lock_shared(),
            LockMode::Exclusive => file.try_lock(),
            LockMode::Unlocked => file.unlock().map_err(TryLockError::Error),
        };
        if matches!(result, Err(TryLockError::WouldBlock)) { Ok(false) } else { Ok(result.map(|()| true)?) }
    }

    pub fn is_locked_exclusively(file: &File) -> bool {
        matches!(set_lock(file, WHOLE_FILE, LockMode::Shared), Ok(false))
    }
}
