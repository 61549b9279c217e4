//! The results of recent queries.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};

const MAX_BYTES: usize = 64 << 20;
/// About what an entry takes beside its query and its rows.
const ENTRY_BYTES: usize = 128;

#[derive(Form)]
pub struct Caching {
    /// Remembers results, in at most 64 MiB. Those that have gone unused longest make room.
    #[setting(label = "Cache results")]
    cache: bool,
    /// 0 leaves only the limit on memory.
    #[setting(label = "Most entries", when(cache = true), default = 0)]
    cache_entries: usize,
    /// 0 is for ever.
    #[setting(label = "Expiry (seconds)", when(cache = true), default = 60)]
    cache_seconds: u64,
    /// What the expiry counts from.
    #[setting(label = "Expiry counts from", when(cache = true), default = "query")]
    cache_since: Since,
    /// Asks again each time for what was not found.
    #[setting(when(cache = true))]
    retry_misses: bool,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Since {
    #[choice(label = "The query")]
    Query,
    #[choice(label = "The last use")]
    Use,
}

pub struct Cache {
    settings: Caching,
    entries: HashMap<String, Entry>,
    bytes: usize,
}

struct Entry {
    rows: Arc<[Record]>,
    bytes: usize,
    fetched_at: Instant,
    used_at: Instant,
}

impl Caching {
    pub fn translate(from: &mut Translation) {
        if !from.flag("cache", "enabled", false) {
            return;
        }
        if from.get_number("maxSize", -1).is_none_or(|size| size > 0) {
            from.number("cache_entries", "maxSize", 0);
        }
        from.choice(
            "cache_since",
            "evictionPolicyType",
            "EXPIRE_AFTER_WRITE",
            &[("EXPIRE_AFTER_WRITE", "query"), ("EXPIRE_AFTER_ACCESS", "use")],
        );
        from.flag("retry_misses", "retryOnCacheMiss", false);
        let unit = Duration::from_nanos(match from.get_text("timeUnit", "SECONDS").as_str() {
            "NANOSECONDS" => 1,
            "MICROSECONDS" => 1_000,
            "MILLISECONDS" => 1_000_000,
            "MINUTES" => 60_000_000_000,
            "HOURS" => 3_600_000_000_000,
            "DAYS" => 86_400_000_000_000,
            _ => 1_000_000_000,
        });
        match from.get_number("expirationTime", 1) {
            // Such an entry has expired as soon as it is made.
            Some(0) => from.set("cache", false),
            Some(count) => from.set(
                "cache_seconds",
                unit.saturating_mul(count.clamp(0, u32::MAX.into()) as u32).as_secs_f64().ceil() as u64,
            ),
            None if unit.as_secs() == 1 => from.number("cache_seconds", "expirationTime", 1),
            None => from.unsupported("A parameter for a cache's expiry in another unit than seconds", "expirationTime"),
        }
    }
}

impl Cache {
    pub fn new(settings: Caching) -> Self {
        Self { settings, entries: HashMap::new(), bytes: 0 }
    }

    pub fn get(&mut self, query: &str) -> Option<Arc<[Record]>> {
        let (entry, now) = (self.entries.get_mut(query)?, Instant::now());
        let since = if self.settings.cache_since == Since::Use { entry.used_at } else { entry.fetched_at };
        if self.settings.cache_seconds > 0 && (now - since).as_secs() >= self.settings.cache_seconds {
            return None;
        }
        entry.used_at = now;
        Some(entry.rows.clone())
    }

    pub fn put(&mut self, query: String, rows: Arc<[Record]>) {
        let bytes = ENTRY_BYTES + query.len() + rows.iter().map(Record::approximate_size).sum::<usize>();
        if !self.settings.cache || rows.is_empty() && self.settings.retry_misses || bytes > MAX_BYTES / 4 {
            return;
        }
        let now = Instant::now();
        let replaced = self.entries.insert(query, Entry { rows, bytes, fetched_at: now, used_at: now });
        self.bytes = self.bytes + bytes - replaced.map_or(0, |entry| entry.bytes);
        while self.bytes > MAX_BYTES || (1..self.entries.len()).contains(&self.settings.cache_entries) {
            self.drop_least_used();
        }
    }

    /// An eighth at a time, so that the search for them costs little for each.
    fn drop_least_used(&mut self) {
        let mut uses: Vec<_> = self.entries.values().map(|entry| entry.used_at).collect();
        let (_, &mut last_dropped, _) = uses.select_nth_unstable(self.entries.len() / 8);
        self.entries.retain(|_, entry| entry.used_at > last_dropped);
        self.bytes = self.entries.values().map(|entry| entry.bytes).sum();
    }
}
