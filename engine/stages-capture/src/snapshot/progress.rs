//! How far a snapshot has come, and which of the log's changes its rows already show.
//!
//! Tables are read in the order of their names, and rows in that of their keys. A snapshot that is interrupted cannot
//! have its view of the database back, so the rest is read at a later position of the log. The log is still followed
//! from the first position, and a change is passed over if its row was read after it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::table::{Column, Row, Table, TableName};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Progress {
    is_finished: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reached: Option<Point>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resumptions: Vec<Resumption>,
}

/// Just after a row.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Point {
    #[serde(flatten)]
    table: TableName,
    /// Columns and their values. None if the table's rows have no order that is known here.
    key: Option<Vec<(String, String)>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Resumption {
    /// None if no row had been read. If it has no key, its table was read again.
    after: Option<Point>,
    position: u64,
}

/// What is left to read of a table.
pub struct Part {
    pub table: Arc<Table>,
    after: Option<Vec<String>>,
    /// Some of its rows have been delivered before.
    pub is_repeat: bool,
}

impl Progress {
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Whether it has nothing to say about the changes from this position on.
    pub fn is_spent_at(&self, position: u64) -> bool {
        self.is_finished && self.resumptions.iter().all(|resumption| resumption.position <= position)
    }

    /// What is to be read of these tables, as they are at this position.
    pub fn plan(&mut self, mut tables: Vec<Arc<Table>>, position: u64) -> Vec<Part> {
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        tables.retain(|table| self.reached.as_ref().is_none_or(|point| table.name >= point.table));
        let part = |table: Arc<Table>| {
            let Some(point) = self.reached.as_mut().filter(|point| point.table == table.name) else {
                return Part { table, after: None, is_repeat: false };
            };
            point.key.take_if(|key| !fits(key, &table));
            let after = point.key.as_ref().map(|key| key.iter().map(|(_, value)| value.clone()).collect());
            Part { table, is_repeat: after.is_none(), after }
        };
        let parts = tables.into_iter().map(part).collect();
        self.resumptions.push(Resumption { after: self.reached.clone(), position });
        parts
    }

    pub fn reach(&mut self, table: &Table, row: &Row) {
        let entry = |&at: &usize| Some((table.columns[at].name.to_string(), row[at].text()?.to_owned()));
        // Once a table is being read again, some of the rows after this one have been delivered too.
        let key = is_ordered(table).then(|| table.key.iter().map(entry).collect()).flatten();
        match &mut self.reached {
            Some(point) if point.table == table.name => point.key = point.key.as_ref().and(key),
            other => *other = Some(Point { table: table.name.clone(), key }),
        }
    }

    pub fn finish(&mut self) {
        (self.is_finished, self.reached) = (true, None);
    }

    /// Positions in another server's log say nothing here, so some changes may repeat what the snapshot has.
    pub fn forget_positions(&mut self) {
        self.resumptions.clear();
    }

    /// What is still news of a change that was committed at this position.
    pub fn screen(&self, table: &Table, change: Change, position: u64) -> Option<Change> {
        let is_shown = |row: &Row| self.read_at(&table.name, |key| is_after(table, row, key)) > position;
        let insert =
            |row| if self.is_repeated(&table.name, position) { Change::Upsert(row) } else { Change::Insert(row) };
        match change {
            Change::Insert(row) | Change::Upsert(row) => (!is_shown(&row)).then(|| insert(row)),
            Change::Delete(row) => (!is_shown(&row)).then_some(Change::Delete(row)),
            Change::Update { before, after } => match (is_shown(&before), is_shown(&after)) {
                (false, false) => Some(Change::Update { before, after }),
                (false, true) => Some(Change::Delete(before)),
                (true, false) => Some(insert(after)),
                (true, true) => None,
            },
        }
    }

    /// Whether a truncation is news. If so, it also takes away the rows that were read later, so that all the table's
    /// changes after it are needed.
    pub fn screen_truncation(&mut self, table: &TableName, position: u64) -> bool {
        let is_news = self.read_at(table, |_| false) <= position;
        let later = self.resumptions.iter_mut().filter(|resumption| is_news && resumption.position > position);
        for point in later.filter_map(|resumption| resumption.after.as_mut()).filter(|point| point.table == *table) {
            point.key = None;
        }
        is_news
    }

    /// The position at which a row of this table was first read.
    fn read_at(&self, table: &TableName, is_after: impl Fn(&[(String, String)]) -> bool) -> u64 {
        let precedes = |point: &Point| {
            point.table < *table || point.table == *table && point.key.as_deref().is_some_and(&is_after)
        };
        let covering = self.resumptions.iter().rfind(|resumption| resumption.after.as_ref().is_none_or(precedes));
        covering.map_or(0, |resumption| resumption.position)
    }

    fn is_repeated(&self, table: &TableName, position: u64) -> bool {
        let later = self.resumptions.iter().filter(|resumption| resumption.position > position);
        later
            .filter_map(|resumption| resumption.after.as_ref())
            .any(|point| point.table == *table && point.key.is_none())
    }
}

impl Part {
    /// What follows the table in its query. `filter` is a further condition.
    pub fn clauses(&self, filter: Option<&str>, quoted: impl Fn(&str) -> String) -> String {
        let key: Vec<_> = self.table.key.iter().map(|&at| quoted(&self.table.columns[at].name)).collect();
        // Each is a whole number or a UUID, as `fits` has made sure.
        let literal = |value: &String| if value.parse::<i128>().is_ok() { value.clone() } else { format!("'{value}'") };
        let after = self.after.as_ref().map(|values| {
            format!("({}) > ({})", key.join(", "), values.iter().map(literal).collect::<Vec<_>>().join(", "))
        });
        let conditions: Vec<_> = after.into_iter().chain(filter.map(|filter| format!("({filter})"))).collect();
        let mut clauses = String::new();
        if !conditions.is_empty() {
            clauses += &format!(" WHERE {}", conditions.join(" AND "));
        }
        if is_ordered(&self.table) {
            clauses += &format!(" ORDER BY {}", key.join(", "));
        }
        clauses
    }
}

fn is_ordered(table: &Table) -> bool {
    !table.key.is_empty() && table.key.iter().all(|&at| table.columns[at].is_ordinal)
}

/// The table's key may have been altered since, or the offset edited.
fn fits(key: &[(String, String)], table: &Table) -> bool {
    is_ordered(table)
        && key.iter().map(|(name, _)| name.as_str()).eq(table.key.iter().map(|&at| table.columns[at].name.as_str()))
        && key.iter().all(|(_, value)| rank(value).is_some())
}

/// False if the row does not have all of the key.
fn is_after(table: &Table, row: &Row, key: &[(String, String)]) -> bool {
    let ranks = |(name, value): &(String, String)| {
        let at = table.columns.iter().position(|column: &Column| column.name == name)?;
        Some((rank(row[at].text()?)?, rank(value)?))
    };
    key.iter().map(ranks).collect::<Option<(Vec<_>, Vec<_>)>>().is_some_and(|(row, key)| row > key)
}

/// Of a whole number among whole numbers, or of a UUID among UUIDs.
fn rank(text: &str) -> Option<i128> {
    let uuid = || u128::from_str_radix(&text.replace('-', ""), 16).ok().map(|bits| (bits ^ (1 << 127)).cast_signed());
    text.parse().ok().or_else(uuid)
}
