//! An ordered map, kept flat: records have few fields, and a scan of inline keys beats hashing them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use compact_str::CompactString;

use crate::Value;

/// Past this many entries, looking for repeated keys is faster with a hash table than with a scan.
const SCAN_LIMIT: usize = 48;

/// Keeps insertion order: overwriting keeps the slot, and a new key goes last.
#[derive(Debug, Clone, PartialEq)]
pub struct Map<V = Value> {
    entries: Vec<(CompactString, V)>,
}

/// The string attributes of a header or a field.
pub type Attributes = Map<CompactString>;

impl<V> Map<V> {
    pub const fn new() -> Self {
        Map { entries: Vec::new() }
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Map { entries: Vec::with_capacity(capacity) }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn index_of(&self, key: &str) -> Option<usize> {
        self.entries.iter().position(|(candidate, _)| candidate == key)
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        self.index_of(key).map(|index| &self.entries[index].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        self.index_of(key).map(|index| &mut self.entries[index].1)
    }

    pub fn get_index(&self, index: usize) -> Option<(&CompactString, &V)> {
        self.entries.get(index).map(|(key, value)| (key, value))
    }

    pub fn get_index_mut(&mut self, index: usize) -> Option<&mut V> {
        self.entries.get_mut(index).map(|(_, value)| value)
    }

    /// Sets a key, and returns the value that it had.
    pub fn insert(&mut self, key: impl AsRef<str> + Into<CompactString>, value: V) -> Option<V> {
        if let Some(slot) = self.get_mut(key.as_ref()) {
            return Some(std::mem::replace(slot, value));
        }
        self.push_new(key.into(), value);
        None
    }

    /// Appends without looking for the key. The caller knows that it is not there yet.
    pub fn push_new(&mut self, key: CompactString, value: V) {
        self.entries.push((key, value));
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        self.remove_index(self.index_of(key)?)
    }

    pub fn remove_index(&mut self, index: usize) -> Option<V> {
        (index < self.len()).then(|| self.entries.remove(index).1)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut V) -> bool) {
        self.entries.retain_mut(|(key, value)| keep(key, value));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&CompactString, &V)> + ExactSizeIterator {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&CompactString, &mut V)> {
        self.entries.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &CompactString> + ExactSizeIterator {
        self.entries.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator {
        self.entries.iter().map(|(_, value)| value)
    }
}

impl<V> Default for Map<V> {
    fn default() -> Self {
        Map::new()
    }
}

/// As repeated [`Map::insert`], but in linear time however many entries there are.
impl<K: Into<CompactString>, V> FromIterator<(K, V)> for Map<V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        let mut map = Map::with_capacity(entries.size_hint().0);
        for (key, value) in entries.by_ref().take(SCAN_LIMIT) {
            map.insert(key, value);
        }
        let mut rest = entries.peekable();
        if rest.peek().is_some() {
            let mut slots: HashMap<CompactString, usize> = map.keys().cloned().zip(0..).collect();
            for (key, value) in rest {
                match slots.entry(key) {
                    Entry::Occupied(slot) => map.entries[*slot.get()].1 = value,
                    Entry::Vacant(slot) => {
                        map.push_new(slot.key().clone(), value);
                        slot.insert(map.len() - 1);
                    }
                }
            }
        }
        map
    }
}

impl<V> IntoIterator for Map<V> {
    type Item = (CompactString, V);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_keeps_its_first_slot_and_its_last_value() {
        for size in [3, SCAN_LIMIT * 2] {
            let map: Map<usize> = (0..size * 2).map(|number| (format!("k{}", number % size), number)).collect();
            assert!(map.keys().cloned().eq((0..size).map(|number| format!("k{number}"))));
            assert!(map.values().copied().eq(size..size * 2));
        }
    }
}
