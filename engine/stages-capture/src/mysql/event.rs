//! What an event of the binary log means to a reader of rows, whichever of the two servers wrote it.

use bytes::Bytes;
use mysql_async::binlog::events::{Event, EventData, RowsEventData};
use mysql_common::proto::MySerialize;

use super::cells::uuid;
use super::gtids::Gtid;
use super::statement::Statement;
use crate::cursor::Cursor;

// MariaDB's own events, which the driver does not know.
const MARIADB_GTID: u8 = 162;
const MARIADB_COMPRESSED_STATEMENT: u8 = 165;
const MARIADB_COMPRESSED_ROWS: std::ops::RangeInclusive<u8> = 166..=171;
/// The flag of a GTID that one statement follows, and no commit.
const STANDALONE: u8 = 1;

pub enum Meaning {
    Rotate {
        file: String,
        position: u32,
    },
    /// If `has_begun`, the transaction goes on until a commit. Otherwise the next statement tells.
    Start {
        gtid: Option<Gtid>,
        has_begun: bool,
    },
    Statement(Statement),
    Commit,
    TableMap,
    Rows(Rows),
    /// Of the table with this number, with the setting that made them so.
    UnreadableRows(u64, &'static str),
    /// The server has left changes out.
    Incident,
    Other,
}

pub struct Rows {
    pub table: u64,
    /// For each of the two sides that the rows have, whether each column is logged.
    pub before: Option<Vec<bool>>,
    pub after: Option<Vec<bool>>,
    pub packed: Cursor,
}

impl Meaning {
    /// None if it is garbled.
    pub fn of(event: &Event) -> Option<Self> {
        let (header, body) = (event.header(), || Cursor(Bytes::copy_from_slice(event.data())));
        Some(match event.read_data().ok()? {
            Some(EventData::RotateEvent(rotate)) => {
                let name = rotate.name_raw();
                let name = if has_checksum_left(event) { name.get(..name.len().checked_sub(4)?)? } else { name };
                Self::Rotate {
                    file: String::from_utf8_lossy(name).into_owned(),
                    position: rotate.position().try_into().ok()?,
                }
            }
            Some(EventData::GtidEvent(gtid)) => {
                let tag = gtid.tag().map(|tag| format!(":{tag}")).filter(|tag| tag.len() > 1).unwrap_or_default();
                Self::Start {
                    gtid: Some(Gtid::MySql { source: uuid(gtid.sid()) + &tag, number: gtid.gno() }),
                    has_begun: false,
                }
            }
            Some(EventData::AnonymousGtidEvent(_)) => Self::Start { gtid: None, has_begun: false },
            Some(EventData::QueryEvent(query)) => Self::Statement(Statement::of(&query.query(), &query.schema())),
            Some(EventData::ExecuteLoadQueryEvent(_)) => Self::Statement(Statement::Write),
            Some(EventData::XidEvent(_) | EventData::XaPrepareLogEvent(_)) => Self::Commit,
            Some(EventData::TableMapEvent(_)) => Self::TableMap,
            Some(EventData::RowsEvent(RowsEventData::PartialUpdateRowsEvent(rows))) => {
                Self::UnreadableRows(rows.table_id(), "binlog_row_value_options")
            }
            Some(EventData::RowsEvent(rows)) => Self::Rows(Rows {
                table: rows.table_id(),
                before: rows.columns_before_image().map(|bits| bits.iter().by_vals().collect()),
                after: rows.columns_after_image().map(|bits| bits.iter().by_vals().collect()),
                packed: Cursor(Bytes::copy_from_slice(rows.rows_data())),
            }),
            Some(EventData::IncidentEvent(_)) => Self::Incident,
            Some(_) => Self::Other,
            None => match header.event_type_raw() {
                MARIADB_GTID => {
                    let mut body = body();
                    let (number, domain, flags) = (body.little(8)?, body.little(4)? as u32, body.byte()?);
                    let gtid = Some(Gtid::MariaDb { domain, server: header.server_id(), number });
                    Self::Start { gtid, has_begun: flags & STANDALONE == 0 }
                }
                MARIADB_COMPRESSED_STATEMENT => Self::Statement(Statement::Other),
                kind if MARIADB_COMPRESSED_ROWS.contains(&kind) => {
                    Self::UnreadableRows(body().little(6)?, "log_bin_compress")
                }
                _ => Self::Other,
            },
        })
    }
}

/// MariaDB puts one on a stream's first event, which comes before the driver is told to expect them.
fn has_checksum_left(event: &Event) -> bool {
    event.data().split_last_chunk().is_some_and(|(body, last)| {
        let (mut header, mut sum) = (Vec::new(), flate2::Crc::new());
        event.header().serialize(&mut header);
        sum.update(&header);
        sum.update(body);
        sum.sum().to_le_bytes() == *last
    })
}
