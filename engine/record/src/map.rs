//! An ordered map, kept flat: records have few fields, and a scan of inline keys beats hashing them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use compact_str::CompactString;

use crate::format::scan::same;
use crate::{Value, store_text};

/// Past this many entries, looking for repeated keys is faster with a hash table than with a scan.
pub(crate) const SCAN_LIMIT: usize = 48;

/// Keeps insertion order: overwriting keeps the slot, and a new key goes last.
#[derive(Debug, Clone, PartialEq)]
pub struct Map<V = Value> {
    entries: Vec<Slot<V>>,
}

#[derive(Debug, Clone, PartialEq)]
struct Slot<V> {
    /// Tells most keys apart, so that a scan compares one number for each entry.
    tag: u32,
    key: CompactString,
    value: V,
}

impl<V> Slot<V> {
    #[inline(always)]
    fn has_key_of<W>(&self, other: &Slot<W>) -> bool {
        self.tag == other.tag && same(self.key.as_bytes(), other.key.as_bytes())
    }
}

#[inline]
fn tag_of(key: &str) -> u32 {
    let bytes = key.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return 0 };
    u32::from_le_bytes([bytes.len() as u8, first, bytes[bytes.len() / 2], last])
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

    /// From entries whose keys are known to differ, with room for `spare` more.
    #[inline]
    pub fn of_distinct(entries: impl Iterator<Item = (CompactString, V)>, spare: usize) -> Self {
        let mut slots = Vec::with_capacity(entries.size_hint().0 + spare);
        slots.extend(entries.map(|(key, value)| Slot { tag: tag_of(&key), key, value }));
        Map { entries: slots }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline(always)]
    pub fn index_of(&self, key: &str) -> Option<usize> {
        let tag = tag_of(key);
        self.entries.iter().position(|slot| slot.tag == tag && same(slot.key.as_bytes(), key.as_bytes()))
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&V> {
        self.index_of(key).map(|index| &self.entries[index].value)
    }

    #[inline]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        self.index_of(key).map(|index| &mut self.entries[index].value)
    }

    pub fn get_index(&self, index: usize) -> Option<(&CompactString, &V)> {
        self.entries.get(index).map(|slot| (&slot.key, &slot.value))
    }

    pub fn get_index_mut(&mut self, index: usize) -> Option<&mut V> {
        self.entries.get_mut(index).map(|slot| &mut slot.value)
    }

    /// Sets a key, and returns the value that it had.
    #[inline(always)]
    pub fn insert(&mut self, key: impl AsRef<str> + Into<CompactString>, value: V) -> Option<V> {
        if let Some(known) = self.get_mut(key.as_ref()) {
            return Some(std::mem::replace(known, value));
        }
        self.push_new(key.into(), value);
        None
    }

    /// Appends without looking for the key. The caller knows that it is not there yet.
    #[inline]
    pub fn push_new(&mut self, key: CompactString, value: V) {
        self.entries.push(Slot { tag: tag_of(&key), key, value });
    }

    /// The first key that is there for a second time, in a map that was appended to without looking.
    pub fn repeated_key(&self) -> Option<&CompactString> {
        if self.len() > SCAN_LIMIT {
            let mut seen = HashSet::with_capacity(self.len());
            return self.keys().find(|&key| !seen.insert(key));
        }
        // Most keys are the first to set the bit of their tag, and so are no repeat.
        let mut seen = 0_u64;
        let is_repeat = |&(at, slot): &(usize, &Slot<V>)| {
            let bit = 1 << (slot.tag.wrapping_mul(0x9E37_79B1) >> 26);
            let may_repeat = seen & bit != 0;
            seen |= bit;
            may_repeat && self.entries[..at].iter().any(|other| other.has_key_of(slot))
        };
        self.entries.iter().enumerate().find(is_repeat).map(|(_, slot)| &slot.key)
    }

    /// Keeps only the keys of `model`, in its order, and tells whether it did. If one is missing, nothing changes.
    pub fn arrange_like<W>(&mut self, model: &Map<W>) -> bool {
        let settled =
            self.entries.iter().zip(&model.entries).take_while(|(own, wanted)| own.has_key_of(wanted)).count();
        let find = |slots: &[Slot<V>], wanted| slots.iter().position(|slot| slot.has_key_of::<W>(wanted));
        if model.entries[settled..].iter().any(|wanted| find(&self.entries[settled..], wanted).is_none()) {
            return false;
        }
        for (at, wanted) in model.entries.iter().enumerate().skip(settled) {
            let distance = find(&self.entries[at..], wanted).expect("each key was just found");
            self.entries.swap(at, at + distance);
        }
        self.entries.truncate(model.len());
        true
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        self.remove_index(self.index_of(key)?)
    }

    pub fn remove_index(&mut self, index: usize) -> Option<V> {
        (index < self.len()).then(|| self.entries.remove(index).value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut V) -> bool) {
        self.entries.retain_mut(|slot| keep(&slot.key, &mut slot.value));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&CompactString, &V)> + ExactSizeIterator {
        self.entries.iter().map(|slot| (&slot.key, &slot.value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&CompactString, &mut V)> {
        self.entries.iter_mut().map(|slot| (&slot.key, &mut slot.value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &CompactString> + ExactSizeIterator {
        self.entries.iter().map(|slot| &slot.key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator {
        self.entries.iter().map(|slot| &slot.value)
    }
}

impl Map {
    /// The place of a key's value, to be filled in. A key that is not there yet is added, as null.
    #[inline(always)]
    pub fn place(&mut self, key: &str) -> &mut Value {
        match self.index_of(key) {
            Some(index) => &mut self.entries[index].value,
            None => self.new_place(key),
        }
    }

    /// As [`Map::place`], for a key that the caller knows is not there yet.
    #[inline(always)]
    pub fn new_place(&mut self, key: &str) -> &mut Value {
        const BLANK: Slot<Value> = Slot { tag: 0, key: CompactString::const_new(""), value: Value::NULL };
        let length = self.entries.len();
        // `push` would build the slot on the stack first, in case making room panics.
        self.entries.extend((0..1).map(|_| BLANK));
        let slot = &mut self.entries[length];
        slot.tag = tag_of(key);
        // A blank key owns nothing.
        store_text(key, |key| std::mem::forget(std::mem::replace(&mut slot.key, key)));
        &mut slot.value
    }

    /// See [`Value::discard`].
    pub(crate) fn discard(self) {
        self.entries.into_iter().for_each(|slot| slot.value.discard());
    }

    /// A null for each of the keys of `model`, with room for `spare` more.
    #[inline]
    pub fn blank_like<V>(model: &Map<V>, spare: usize) -> Self {
        let mut entries = Vec::with_capacity(model.len() + spare);
        let blank = |slot: &Slot<V>| Slot { tag: slot.tag, key: slot.key.clone(), value: Value::NULL };
        entries.extend(model.entries.iter().map(blank));
        Map { entries }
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
                    Entry::Occupied(slot) => map.entries[*slot.get()].value = value,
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
    type IntoIter = IntoIter<V>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter(self.entries.into_iter())
    }
}

pub struct IntoIter<V>(std::vec::IntoIter<Slot<V>>);

impl<V> Iterator for IntoIter<V> {
    type Item = (CompactString, V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|slot| (slot.key, slot.value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<V> DoubleEndedIterator for IntoIter<V> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back().map(|slot| (slot.key, slot.value))
    }
}

impl<V> ExactSizeIterator for IntoIter<V> {}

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

    #[test]
    fn the_first_repeat_is_found_in_a_map_of_any_size() {
        for size in [3, SCAN_LIMIT - 2, SCAN_LIMIT * 2] {
            let mut map: Map<()> = (0..size).map(|number| (format!("k{number}-same-tag"), ())).collect();
            assert_eq!(map.repeated_key(), None);
            map.push_new("k2-same-tag".into(), ());
            map.push_new("k0-same-tag".into(), ());
            assert_eq!(map.repeated_key().unwrap(), "k2-same-tag");
        }
    }

    #[test]
    fn a_map_is_arranged_whole_or_not_at_all() {
        let map = |keys: &str| keys.chars().map(|key| (key.to_string(), key)).collect::<Map<char>>();
        for (model, fits) in
            [("abcd", true), ("ab", true), ("adb", true), ("dcba", true), ("cax", false), ("abcde", false)]
        {
            let mut arranged = map("abcd");
            assert_eq!(arranged.arrange_like(&map(model)), fits);
            assert_eq!(arranged, map(if fits { model } else { "abcd" }));
        }
    }
}
