//! What Redis has answered lately.

use std::time::{Duration, Instant};

use hashlink::LruCache;
use millrace_record::{CompactString, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};

use super::DataType;

const MAX_BYTES: usize = 64 * 1024 * 1024;

pub(super) type Key = (DataType, CompactString);

#[derive(Form)]
pub struct CacheForm {
    /// Remembers answers, in 64 MB at most, so that a change in Redis is seen only once the answer has expired.
    #[setting(tab = "Cache", label = "Cache answers")]
    cache: bool,
    /// Beyond this, the answer that was used longest ago is dropped.
    #[setting(label = "Max answers", default = 100_000, when(cache = true))]
    cache_size: usize,
    /// How long an answer is kept.
    #[setting(label = "Expiry (ms)", default = 60_000, when(cache = true))]
    cache_ms: u64,
    /// When that time starts.
    #[setting(label = "Counted from", default = "fetch", when(cache = true))]
    cache_from: Since,
    /// Also remembers that a key was not there.
    #[setting(default = true, when(cache = true))]
    cache_misses: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Since {
    #[choice(label = "When it was fetched")]
    Fetch,
    #[choice(label = "When it was last used")]
    Use,
}

impl CacheForm {
    /// Call it under the prefix of the cache's bean.
    pub fn translate(from: &mut Translation) {
        if !from.flag("cache", "enabled", false) {
            return;
        }
        if from.get_number("maxSize", -1) != Some(-1) {
            from.number("cache_size", "maxSize", 0);
        }
        let policies = [("EXPIRE_AFTER_WRITE", "fetch"), ("EXPIRE_AFTER_ACCESS", "use")];
        from.choice("cache_from", "evictionPolicyType", "EXPIRE_AFTER_ACCESS", &policies);
        from.set("cache_misses", !from.get_flag("retryOnCacheMiss", false));
        let (times, over) = match from.get_text("timeUnit", "SECONDS").as_str() {
            "NANOSECONDS" => (1, 1_000_000),
            "MICROSECONDS" => (1, 1_000),
            "MILLISECONDS" => (1, 1),
            "MINUTES" => (60_000, 1),
            "HOURS" => (3_600_000, 1),
            "DAYS" => (86_400_000, 1),
            _ => (1_000, 1),
        };
        let written = from.get_text("expirationTime", "");
        let formula = written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        match (from.get_number("expirationTime", 1), formula) {
            (Some(count), _) => from.set("cache_ms", count.saturating_mul(times) / over),
            (None, Some(formula)) if over == 1 => from.set("cache_ms", format!("${{({formula}) * {times}}}")),
            (None, _) => from.unsupported("A cache's expiry that is no whole number", ["expirationTime", "timeUnit"]),
        }
    }
}

pub(super) struct Cache {
    form: CacheForm,
    entries: LruCache<Key, Entry>,
    bytes: usize,
}

struct Entry {
    /// Nothing for a key that is not there.
    found: Option<Value>,
    since: Instant,
    bytes: usize,
}

impl Cache {
    pub fn new(form: CacheForm) -> Self {
        Self { form, entries: LruCache::new_unbounded(), bytes: 0 }
    }

    pub fn get(&mut self, key: &Key, now: Instant) -> Option<Option<Value>> {
        let entry = self.entries.get_mut(key)?;
        if now - entry.since >= Duration::from_millis(self.form.cache_ms) {
            self.bytes -= self.entries.remove(key)?.bytes;
            return None;
        }
        if self.form.cache_from == Since::Use {
            entry.since = now;
        }
        Some(entry.found.clone())
    }

    pub fn put(&mut self, key: &Key, found: Option<&Value>, now: Instant) {
        if !self.form.cache || (found.is_none() && !self.form.cache_misses) {
            return;
        }
        let bytes = size_of::<(Key, Entry)>() + key.1.len() + found.map_or(0, Value::approximate_size);
        let replaced = self.entries.insert(key.clone(), Entry { found: found.cloned(), since: now, bytes });
        self.bytes = self.bytes + bytes - replaced.map_or(0, |entry| entry.bytes);
        while (self.entries.len() > self.form.cache_size || self.bytes > MAX_BYTES)
            && let Some((_, oldest)) = self.entries.remove_lru()
        {
            self.bytes -= oldest.bytes;
        }
    }
}
