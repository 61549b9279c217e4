//! The two shapes of record: one for each change, or wal2json's for each transaction.

use std::sync::Arc;

use jiff::Timestamp;
use millrace_record::{Header, Map, Record, Source, Step, Value};
use millrace_stage::{Choice, Context, Rejected};

use super::lsn::Lsn;
use crate::change::Change;
use crate::table::{Cell, Column, Notes, Table};

const MISFIT: &str = "JDBC_03";
/// A record of a transaction ends with the change that reaches either.
const MOST_CHANGES: usize = 10_000;
const MOST_BYTES: usize = 16 << 20;

type Made = Result<Record, Box<Rejected>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Contents {
    #[choice(label = "One change")]
    Operation,
    #[choice(label = "One transaction")]
    Transaction,
}

/// What the records of one transaction, or of a snapshot, have in common.
pub struct Stamp {
    xid: u32,
    time: String,
    source: Arc<Source>,
}

/// The changes of a transaction that are in no record yet.
#[derive(Default)]
pub struct Bundle {
    changes: Vec<Value>,
    bytes: usize,
    notes: Notes,
}

impl Stamp {
    /// A snapshot has no `xid`.
    pub fn new(xid: Option<u32>, time: Timestamp, context: &Context) -> Self {
        let time = time.to_zoned_datetime(context.environment.time_zone.clone());
        let (local, offset) = (time.strftime("%Y-%m-%d %H:%M:%S%.f"), time.strftime("%:z").to_string());
        let time = format!("{local}{}", offset.strip_suffix(":00").unwrap_or(&offset));
        let number = xid.unwrap_or(0);
        let attributes =
            [("postgres.cdc.xid", number.to_string().into()), ("postgres.cdc.timestamp", time.as_str().into())];
        let attributes = attributes.into_iter().chain(xid.is_none().then(|| ("postgres.cdc.snapshot", "true".into())));
        let name = xid.map_or_else(|| format!("snapshot {time}"), |xid| xid.to_string());
        let source =
            Source { name, creator: context.stage_id.clone(), attributes: attributes.collect(), ..Source::default() };
        Self { xid: number, time, source: Arc::new(source) }
    }

    /// The row's new values, or the old ones that are known of a deleted row. `number` is its place in the transaction.
    pub fn operation(&self, table: &Table, change: &Change, lsn: Lsn, number: u64) -> Made {
        let row = change.after().or(change.before()).expect("a change has one or the other");
        let mut header = self.header(lsn, number);
        change.describe(table, &mut header);
        header.set_attribute("postgres.cdc.operation", change.name());
        header.set_attribute("postgres.cdc.schema", table.name.schema.as_str());
        header.set_attribute("postgres.cdc.table", table.name.table.as_str());
        if change.after().is_some_and(|row| row.contains(&Cell::Absent)) {
            let absent = table.columns.iter().zip(row).filter(|(_, cell)| **cell == Cell::Absent);
            let names: Vec<_> = absent.map(|(column, _)| column.name.as_str()).collect();
            header.set_attribute("postgres.cdc.unchanged", names.join(","));
        }
        let mut notes = Notes::default();
        let fields = notes.fields(table, row, None);
        notes.finish(Record::with_header(Value::ListMap(fields), header), MISFIT)
    }

    pub fn transaction(&self, bundle: Bundle, next: Lsn, number: u64, continues: bool) -> Made {
        let mut header = self.header(next, number);
        if continues {
            header.set_attribute("postgres.cdc.continues", "true");
        }
        let fields = [
            ("xid", i32::try_from(self.xid).map_or(Value::Long(self.xid.into()), Value::Integer)),
            ("nextlsn", next.to_string().into()),
            ("timestamp", self.time.as_str().into()),
            ("change", Value::List(bundle.changes)),
        ];
        bundle.notes.finish(Record::with_header(Value::Map(Map::from_iter(fields)), header), MISFIT)
    }

    fn header(&self, lsn: Lsn, number: u64) -> Header {
        let mut header = Header::new(self.source.clone(), number);
        header.set_attribute("postgres.cdc.lsn", lsn.to_string());
        header
    }
}

impl Bundle {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.changes.len() >= MOST_CHANGES || self.bytes >= MOST_BYTES
    }

    pub fn add(&mut self, table: &Table, change: &Change) {
        let mut fields = Map::from_iter([
            ("kind", Value::from(change.name().to_lowercase())),
            ("schema", table.name.schema.as_str().into()),
            ("table", table.name.table.as_str().into()),
        ]);
        if let Some(row) = change.after() {
            self.lists(table.present(row), None, ["columnnames", "columntypes", "columnvalues"], &mut fields);
        }
        if let Some(row) = change.before() {
            let (cells, mut old) = (table.present(row).filter(|(_, cell)| **cell != Cell::Null), Map::default());
            self.lists(cells, Some("oldkeys"), ["keynames", "keytypes", "keyvalues"], &mut old);
            fields.insert("oldkeys", Value::Map(old));
        }
        self.changes.push(Value::Map(fields));
    }

    fn lists<'a>(
        &mut self,
        cells: impl Iterator<Item = (&'a Column, &'a Cell)>,
        parent: Option<&str>,
        names: [&str; 3],
        fields: &mut Map,
    ) {
        let (place, mut lists) = (self.changes.len(), [const { Vec::new() }; 3]);
        for (at, (column, cell)) in cells.enumerate() {
            let path = || {
                let keys = parent.into_iter().chain([names[2]]).map(|key| Step::Key(key.into()));
                [Step::Key("change".into()), Step::Index(place)]
                    .into_iter()
                    .chain(keys)
                    .chain([Step::Index(at)])
                    .collect()
            };
            let items =
                [column.name.clone().into(), column.type_name.clone().into(), self.notes.value(column, cell, path)];
            lists.iter_mut().zip(items).for_each(|(list, item): (&mut Vec<Value>, _)| list.push(item));
            self.bytes += cell.size() + 2 * size_of::<Value>();
        }
        for (name, list) in names.into_iter().zip(lists) {
            fields.insert(name, Value::List(list));
        }
    }
}
