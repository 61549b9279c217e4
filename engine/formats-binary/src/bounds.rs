//! What keeps a damaged or hostile file from taking the engine with it.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use millrace_record::{CompactString, Map, Value};

pub const MIB: usize = 1024 * 1024;
pub const MAX_RECORD_BYTES: usize = 64 * MIB;
pub const MAX_DEPTH: usize = 100;
/// Of a decimal. Arithmetic on one takes time that grows faster than its length.
pub const MAX_DIGITS: usize = 10_000;

/// The memory that one record may still take. A few stored bytes can stand for millions of values.
pub struct Allowance(usize);

impl Allowance {
    pub fn new() -> Self {
        Self(MAX_RECORD_BYTES)
    }

    /// Pays for one value, which holds this many bytes.
    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let left = self.0.checked_sub(bytes.saturating_add(size_of::<Value>()));
        self.0 = left.ok_or_else(|| format!("a record takes more than {} MiB", MAX_RECORD_BYTES / MIB))?;
        Ok(())
    }
}

pub fn check_depth(depth: usize) -> Result<(), String> {
    if depth > MAX_DEPTH { Err(format!("fields are nested more than {MAX_DEPTH} levels deep")) } else { Ok(()) }
}

/// Libraries panic on some damaged files. Whatever `work` used must be dropped after an error.
pub fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("its content contradicts itself".to_owned()))
}

/// For `map_err`.
pub fn text(error: impl ToString) -> String {
    error.to_string()
}

/// The last entry for a key wins. Inserting them one by one would take too long for a map of millions.
pub fn map_of(entries: Vec<(CompactString, Value)>) -> Map {
    let (mut map, mut places) = (Map::with_capacity(entries.len()), HashMap::new());
    for (key, value) in entries {
        let place = *places.entry(key.clone()).or_insert(map.len());
        match map.get_index_mut(place) {
            Some(earlier) => *earlier = value,
            None => map.push_new(key, value),
        }
    }
    map
}
