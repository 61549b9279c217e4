//! Picks the next files out of however many a store has.

use std::collections::{BTreeMap, VecDeque};

use super::{Mark, Offset, Order, Stamp};

/// When these have been read, the store is listed again.
const MAX_FILES: usize = 10_000;

pub struct Listing<'a> {
    offset: &'a Offset,
    order: Order,
    next: BTreeMap<Mark, Stamp>,
}

impl<'a> Listing<'a> {
    pub fn new(offset: &'a Offset, order: Order) -> Self {
        Self { offset, order, next: BTreeMap::new() }
    }

    pub fn offer(&mut self, file: Stamp) {
        if !self.offset.covers(&file, self.order) {
            self.next.insert(self.order.rank(file.mark()), file);
        }
        if self.next.len() > MAX_FILES {
            self.next.pop_last();
        }
    }

    /// A store that lists by name may begin after this one.
    pub fn last_name(&self) -> Option<&'a str> {
        self.offset.after.as_ref().filter(|_| self.order == Order::Lexicographical).map(|after| after.name.as_str())
    }

    /// Whether a store that lists by name may stop here.
    pub fn has_enough(&self) -> bool {
        self.order == Order::Lexicographical && !self.next.is_empty()
    }

    pub fn into_files(self) -> VecDeque<Stamp> {
        self.next.into_values().collect()
    }
}
