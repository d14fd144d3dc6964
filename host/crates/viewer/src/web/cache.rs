//! A cache for a value that is expensive to read, which limits the CPU time that reloading takes from a run.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::error::Result;

/// After a reload, the next one is delayed by this multiple of its duration, which limits the duty cycle to 4%.
const BACKOFF_FACTOR: u32 = 25;

pub(super) struct ThrottledCache<T> {
    value: Mutex<Option<Arc<T>>>,
    /// The value's ETag, and the end of the back-off. Locked during a reload, while `value` stays readable.
    last_reload: Mutex<Option<(String, Instant)>>,
}

impl<T> Default for ThrottledCache<T> {
    fn default() -> Self {
        Self { value: Mutex::new(None), last_reload: Mutex::new(None) }
    }
}

impl<T> ThrottledCache<T> {
    pub fn latest(&self) -> Option<Arc<T>> {
        self.value.lock().clone()
    }

    /// Reloads the value with `read` if `etag` has changed. If `is_busy`, it does so only after the back-off.
    pub fn refresh(&self, etag: String, is_busy: bool, read: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut last_reload = self.last_reload.lock();
        let is_fresh = last_reload
            .as_ref()
            .is_some_and(|(last_etag, backoff_end)| *last_etag == etag || (is_busy && Instant::now() < *backoff_end));
        if let Some(value) = self.latest().filter(|_| is_fresh) {
            return Ok(value);
        }
        let (start, value) = (Instant::now(), Arc::new(read()?));
        *last_reload = Some((etag, Instant::now() + BACKOFF_FACTOR * start.elapsed()));
        *self.value.lock() = Some(value.clone());
        Ok(value)
    }
}
