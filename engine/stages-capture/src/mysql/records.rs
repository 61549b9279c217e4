//! The two shapes of record: Data Collector's event, or the row alone.

use std::sync::Arc;

use millrace_record::{Header, Map, Record, Source, Value};
use millrace_stage::{Choice, Context, Rejected, json};

use super::Plan;
use super::gtids::{Gtid, Gtids};
use super::values::Values;
use crate::change::Change;
use crate::table::{Notes, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Contents {
    #[choice(label = "An event")]
    Event,
    #[choice(label = "A row")]
    Row,
}

/// What the records of one event in the log, or of a snapshot, have in common.
pub struct Stamp {
    fields: Map,
    source: Arc<Source>,
}

/// Where and when rows were changed.
pub struct Place<'a> {
    pub file: &'a str,
    pub position: u32,
    pub server: u32,
    pub millis: i64,
    /// A snapshot has none.
    pub gtid: Option<&'a Gtid>,
    /// The transactions before it, where the server is MySQL and has GTIDs.
    pub earlier: Option<&'a Gtids>,
    /// Among the events with rows in its transaction, from 1. A snapshot has 0.
    pub number: u64,
}

impl Stamp {
    pub fn new(place: &Place, context: &Context) -> Self {
        let Place { file, position, number, .. } = *place;
        let (name, gtid) = (format!("{file}:{position}"), place.gtid.map(ToString::to_string));
        let mut fields =
            Map::from_iter([("ServerId", Value::Long(place.server.into())), ("Timestamp", Value::Long(place.millis))]);
        if let Some(earlier) = place.earlier {
            let incomplete: serde_json::Map<_, _> = gtid.iter().map(|gtid| (gtid.clone(), number.into())).collect();
            fields.insert("GTID", gtid.clone().into());
            fields.insert("SeqNo", Value::Long(number.cast_signed()));
            fields
                .insert("Offset", json!({"gtidSet": earlier, "incompleteTransactions": incomplete}).to_string().into());
        } else {
            fields.insert("BinLogFilename", file.into());
            fields.insert("BinLogPosition", Value::Long(position.into()));
            fields.insert("Offset", name.as_str().into());
        }
        let attributes = [
            ("mysql.cdc.position", Some(name.clone())),
            ("mysql.cdc.timestamp", Some(place.millis.to_string())),
            ("mysql.cdc.gtid", gtid),
            ("mysql.cdc.snapshot", (number == 0).then(|| "true".to_owned())),
        ];
        let attributes = attributes.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect();
        let source = Source {
            name: format!("{name}#{number}"),
            creator: context.stage_id.clone(),
            attributes,
            ..Source::default()
        };
        Self { fields, source: Arc::new(source) }
    }

    /// `number` is the row's place in the event.
    pub(super) fn record(
        &self,
        plan: &Plan,
        table: &Table,
        change: &Change,
        number: u64,
    ) -> Result<Record, Box<Rejected>> {
        let (mut header, mut notes) = (Header::new(self.source.clone(), number), Notes::default());
        change.describe(table, &mut header);
        header.set_attribute("mysql.cdc.operation", change.name());
        header.set_attribute("mysql.cdc.database", table.name.schema.as_str());
        header.set_attribute("mysql.cdc.table", table.name.table.as_str());
        let value = match plan.contents {
            Contents::Row => {
                let row = change.after().or(change.before()).expect("a change has one or the other");
                Value::ListMap(notes.fields(table, row, None))
            }
            Contents::Event => {
                let mut fields = self.fields.clone();
                fields.insert("Type", change.name().into());
                fields.insert("Database", table.name.schema.as_str().into());
                fields.insert("Table", table.name.table.as_str().into());
                let wrap = if plan.values == Values::Typed { Value::ListMap } else { Value::Map };
                for (name, row) in [("Data", change.after()), ("OldData", change.before())] {
                    if let Some(row) = row {
                        fields.insert(name, wrap(notes.fields(table, row, Some(name))));
                    }
                }
                Value::Map(fields)
            }
        };
        notes.finish(Record::with_header(value, header), "MYSQL_004")
    }
}
