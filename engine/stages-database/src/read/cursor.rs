//! Which rows of an ordered query have been read.
//!
//! A query asks for the rows after a value. That value trails the newest row: by one value, since more rows may yet
//! share the newest, or by the look-back. The rows in between come again with each query, and are known by their
//! digests.

use std::collections::{HashMap, VecDeque};

use jiff::tz::TimeZone;
use millrace_record::{CompactString, Type};
use sha2::{Digest, Sha256};

use super::Offset;
use crate::{Column, ColumnType, Dialect, Row, row};

/// Past this many rows, the look-back shrinks, and a value is closed at the end of the query.
const MAX_REMEMBERED: usize = 200_000;
/// Past this many, a restart reads the others again.
const MAX_SAVED: usize = 5_000;

/// How a query's rows are ordered and told apart.
#[derive(Default)]
pub struct Order {
    /// The offset columns' places and types.
    keys: Vec<(usize, ColumnType)>,
    is_unique: bool,
    /// In the units of [`Self::measure`].
    look_back: i128,
    /// The columns that a digest leaves out.
    ignored: Vec<usize>,
}

#[derive(Default)]
pub struct Cursor {
    after: Option<CompactString>,
    order: Order,
    /// What `after` was as this query began.
    floor: Option<CompactString>,
    /// This query's rows beyond `after`, in order.
    recent: VecDeque<Noted>,
    /// This query's rows with a null offset, which come again until `after` has moved past them.
    unplaced: Vec<u64>,
    /// How many rows of each digest earlier queries gave, which have yet to come by.
    awaited: HashMap<u64, usize>,
    /// Whether rows beyond `after` have been forgotten.
    has_overflowed: bool,
}

struct Noted {
    /// None if an offset column is null.
    key: Option<CompactString>,
    measure: Option<i128>,
    digest: u64,
}

impl Order {
    /// `look_back` is in seconds for a time. Fails with the reason why the first key cannot be used.
    pub fn new(
        columns: &[Column],
        keys: &[usize],
        is_unique: bool,
        look_back: u64,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let keys: Vec<_> = keys.iter().map(|at| (*at, columns[*at].column_type)).collect();
        if let Some((at, _)) = keys.iter().find(|(_, it)| dialect == Dialect::MySql && it.field == Type::Float) {
            return Err(format!("{} is a FLOAT, which MySQL does not give exactly. Use another.", columns[*at].name));
        }
        let (first, first_type) = keys[0];
        if look_back > 0 && !first_type.is_time() && !first_type.field.is_number() {
            return Err(format!("To look back, {} must be a number or a time.", columns[first].name));
        }
        let look_back = i128::from(look_back) * if first_type.is_time() { 1_000_000_000 } else { 1 };
        Ok(Self { keys, is_unique: is_unique && look_back == 0, look_back, ignored: Vec::new() })
    }

    /// For columns such as `now()`, which would make a row seem new each time.
    pub fn ignoring(self, ignored: Vec<usize>) -> Self {
        Self { ignored, ..self }
    }

    /// SQL for each of the values in an offset, with its text.
    pub fn literals(&self, after: &str, dialect: Dialect) -> Vec<(String, String)> {
        let cells = Row(after).cells().zip(&self.keys);
        cells.map(|(cell, (_, it))| (it.literal(cell.as_deref(), dialect), cell.unwrap_or_default().into())).collect()
    }

    fn key(&self, row: Row) -> Option<CompactString> {
        let mut key = CompactString::default();
        for (number, (at, _)) in self.keys.iter().enumerate() {
            key.extend((number > 0).then_some('\t'));
            key.push_str(row.escaped().nth(*at).filter(|cell| *cell != row::NULL)?);
        }
        Some(key)
    }

    /// Nanoseconds for a time, and whole units for a number.
    fn measure(&self, row: Row) -> Option<i128> {
        let (at, column_type) = self.keys[0];
        let text = row.cell(at)?;
        match column_type.is_time() {
            true => column_type.moment(&text, &TimeZone::UTC).map(|moment| moment.as_nanos()),
            false => text
                .parse()
                .ok()
                .or_else(|| Some(text.parse::<f64>().ok().filter(|it| it.is_finite())?.floor() as i128)),
        }
    }

    fn digest(&self, row: Row) -> u64 {
        let mut hasher = Sha256::new();
        match self.ignored.is_empty() {
            true => hasher.update(row.0),
            false => {
                let cells = row.escaped().enumerate().filter(|(at, _)| !self.ignored.contains(at));
                cells.flat_map(|(_, cell)| [cell, "\t"]).for_each(|part| hasher.update(part));
            }
        }
        hasher.finalize().iter().take(8).fold(0, |digest, byte| digest << 8 | u64::from(*byte))
    }
}

impl Noted {
    /// A collation may not tell case apart.
    fn ties_with(&self, other: &Self) -> bool {
        self.key.as_ref().zip(other.key.as_ref()).is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
    }
}

impl Cursor {
    /// None if it is damaged.
    pub fn restore(offset: Offset) -> Option<Self> {
        let mut cursor = Self { after: offset.after.map(Into::into), ..Self::default() };
        for at in (0..offset.seen.len()).step_by(16) {
            *cursor.awaited.entry(u64::from_str_radix(offset.seen.get(at..at + 16)?, 16).ok()?).or_default() += 1;
        }
        Some(cursor)
    }

    pub fn offset(&self) -> Offset {
        let awaited = self.awaited.iter().flat_map(|(digest, count)| std::iter::repeat_n(*digest, *count));
        let mut seen = String::new();
        for digest in self.digests().chain(awaited).take(MAX_SAVED) {
            seen.extend(row::hex(&digest.to_be_bytes()));
        }
        Offset { after: self.after().map(str::to_owned), seen }
    }

    pub fn after(&self) -> Option<&str> {
        self.after.as_deref()
    }

    /// The value of the newest row.
    pub fn newest(&self) -> Option<&str> {
        self.recent.iter().rev().find_map(|noted| noted.key.as_deref()).or(self.after())
    }

    /// A LIMIT that leaves room for this many rows beside those that come again.
    pub fn limit_for(&self, new_rows: u64) -> u64 {
        let again = (self.recent.len() + self.unplaced.len() + self.awaited.values().sum::<usize>()) as u64;
        if self.has_overflowed { i64::MAX.cast_unsigned() } else { new_rows.saturating_add(again) }
    }

    /// A query for the rows after [`Self::after`] begins.
    pub fn begin(&mut self, order: Order) {
        for digest in self.recent.drain(..).map(|noted| noted.digest).chain(self.unplaced.drain(..)) {
            *self.awaited.entry(digest).or_default() += 1;
        }
        (self.order, self.floor, self.has_overflowed) = (order, self.after.clone(), false);
    }

    /// Tells whether the query's next row is new.
    pub fn admit(&mut self, row: Row) -> bool {
        let key = self.order.key(row);
        // The query compares with `>=`.
        if key.is_some() && key == self.floor {
            return false;
        }
        if self.order.is_unique && self.awaited.is_empty() && key.is_some() {
            self.move_past(key);
            self.recent.clear();
            return true;
        }
        let digest = self.order.digest(row);
        let was_read = self
            .awaited
            .remove(&digest)
            .inspect(|count| self.awaited.extend((*count > 1).then_some((digest, count - 1))));
        let measure = (self.order.look_back > 0).then(|| self.order.measure(row)).flatten();
        let newest = Noted { key, measure, digest };
        self.let_go_behind(&newest);
        self.recent.push_back(newest);
        was_read.is_none()
    }

    /// The query has no rows left. If it `was_cut` by a LIMIT, the table has.
    pub fn finish(&mut self, was_cut: bool) {
        if was_cut {
            return;
        }
        self.awaited.clear();
        if self.has_overflowed {
            self.move_past(self.newest().map(Into::into));
            self.recent.clear();
        }
    }

    fn let_go_behind(&mut self, newest: &Noted) {
        while let Some(oldest) = self.recent.front() {
            let is_closed = newest.key.is_some() && !oldest.ties_with(newest);
            let is_far = self.order.look_back == 0
                || newest
                    .measure
                    .is_some_and(|now| oldest.measure.is_none_or(|then| now - then > self.order.look_back));
            if !(is_closed && is_far || self.recent.len() >= MAX_REMEMBERED) {
                return;
            }
            let oldest = self.recent.pop_front().expect("it has just been looked at");
            match oldest.key {
                None if self.unplaced.len() < MAX_REMEMBERED => self.unplaced.push(oldest.digest),
                Some(_) if is_closed => {
                    // The rows that share its value go with it, since they will not come again.
                    while self.recent.pop_front_if(|next| next.ties_with(&oldest)).is_some() {}
                    self.move_past(oldest.key);
                }
                _ => self.has_overflowed = true,
            }
        }
    }

    fn move_past(&mut self, key: Option<CompactString>) {
        (self.after, self.has_overflowed) = (key, false);
        self.unplaced.clear();
    }

    fn digests(&self) -> impl Iterator<Item = u64> {
        self.recent.iter().map(|noted| noted.digest).chain(self.unplaced.iter().copied())
    }
}
