//! What happened to a row, and which of that becomes records.

use millrace_record::Header;
use millrace_stage::Form;

use crate::table::{Cell, Row, Table};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Insert(Row),
    /// An insert of a row that may have been delivered before.
    Upsert(Row),
    Update {
        before: Row,
        after: Row,
    },
    Delete(Row),
}

/// Which changes become records.
#[derive(Form)]
pub struct Operations {
    /// Whether new rows are read. A snapshot is read regardless.
    #[setting(default = true)]
    inserts: bool,
    /// Whether changed rows are read.
    #[setting(default = true)]
    updates: bool,
    /// Whether deleted rows are read.
    #[setting(default = true)]
    deletes: bool,
    /// An update of a row's key becomes a delete and an insert, which a destination that finds rows by key can apply.
    #[setting(default = true, when(updates = true), advanced)]
    split_key_changes: bool,
}

impl Change {
    /// What the log leaves out of `after` has not changed.
    pub fn update(before: Row, mut after: Row) -> Self {
        for (new, old) in after.iter_mut().zip(&before).filter(|(new, _)| **new == Cell::Absent) {
            new.clone_from(old);
        }
        Self::Update { before, after }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Insert(_) | Self::Upsert(_) => "INSERT",
            Self::Update { .. } => "UPDATE",
            Self::Delete(_) => "DELETE",
        }
    }

    pub fn before(&self) -> Option<&Row> {
        if let Self::Update { before, .. } | Self::Delete(before) = self { Some(before) } else { None }
    }

    pub fn after(&self) -> Option<&Row> {
        if let Self::Insert(after) | Self::Upsert(after) | Self::Update { after, .. } = self {
            Some(after)
        } else {
            None
        }
    }

    /// Sets the attributes by which a destination applies it.
    pub fn describe(&self, table: &Table, header: &mut Header) {
        let code = match self {
            Self::Insert(_) => "1",
            Self::Delete(_) => "2",
            Self::Update { .. } => "3",
            Self::Upsert(_) => "4",
        };
        header.set_attribute("sdc.operation.type", code);
        let Self::Update { before, after } = self else { return };
        for (side, row) in [("before", before), ("after", after)] {
            for (column, text) in table.key.iter().filter_map(|&at| Some((&table.columns[at].name, row[at].text()?))) {
                header.set_attribute(&format!("jdbc.primaryKey.{side}.{column}"), text);
            }
        }
    }
}

impl Operations {
    pub fn select(&self, table: &Table, change: Change) -> impl Iterator<Item = Change> + use<> {
        let moves = |before: &Row, after: &Row| {
            table.key.iter().any(|&at| before[at] != Cell::Absent && before[at] != after[at])
        };
        let changes = match change {
            Change::Insert(_) | Change::Upsert(_) if !self.inserts => [None, None],
            Change::Update { .. } if !self.updates => [None, None],
            Change::Delete(_) if !self.deletes => [None, None],
            Change::Update { before, after } if self.split_key_changes && moves(&before, &after) => {
                [Some(Change::Delete(before)), Some(Change::Insert(after))]
            }
            change => [Some(change), None],
        };
        changes.into_iter().flatten()
    }
}
