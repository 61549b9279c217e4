//! The messages of a replication stream, and of version 1 of pgoutput's protocol inside them.

use jiff::Timestamp;

use super::lsn::Lsn;
use crate::cursor::Cursor;
use crate::table::{Cell, Row, TableName};

/// The start of 2000, from which the server counts.
pub const EPOCH_MICROS: i64 = 946_684_800_000_000;

#[derive(Debug)]
pub enum Message {
    /// Each transaction that was committed before this position has been sent.
    Keepalive(Lsn),
    Begin(Begin),
    /// With the position after it.
    Commit(Lsn),
    /// It comes before the first change to a table, and again when the table may have been altered.
    Relation(Relation),
    Row(RowMessage),
    Truncate(Vec<u32>),
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Begin {
    /// Where its commit is in the log.
    pub commit: Lsn,
    pub time: Timestamp,
    pub xid: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Relation {
    pub id: u32,
    pub name: TableName,
    /// `REPLICA IDENTITY FULL`, under which every column counts as identifying.
    pub has_full_identity: bool,
    pub columns: Vec<Attribute>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attribute {
    pub name: String,
    pub is_identity: bool,
    pub declared: TypeId,
}

/// A type's OID and its modifier, such as a length.
pub type TypeId = (u32, i32);

#[derive(Debug)]
pub struct RowMessage {
    pub lsn: Lsn,
    pub relation: u32,
    pub is_insert: bool,
    /// An update has it only if the identity changed, or is the whole row.
    pub old: Option<Row>,
    pub new: Option<Row>,
}

impl Message {
    /// From the body of a CopyData.
    pub fn parse(mut body: Cursor) -> Option<Self> {
        let (tag, lsn) = (body.byte()?, Lsn(body.big(8)?));
        match tag {
            b'k' => return Some(Self::Keepalive(lsn)),
            // The end of the server's log, and its clock.
            b'w' => body.bytes(16)?,
            _ => return None,
        };
        Some(match body.byte()? {
            b'B' => {
                let (commit, micros) = (Lsn(body.big(8)?), body.big(8)?.cast_signed());
                let time = Timestamp::from_microsecond(micros.checked_add(EPOCH_MICROS)?).ok()?;
                Self::Begin(Begin { commit, time, xid: number(&mut body)? })
            }
            // After its flags and its own position.
            b'C' => Self::Commit(body.bytes(9).and_then(|_| body.big(8)).map(Lsn)?),
            b'R' => Self::Relation(relation(body)?),
            kind @ (b'I' | b'U' | b'D') => Self::Row(row_message(body, lsn, kind == b'I')?),
            b'T' => {
                let (count, _options) = (body.big(4)?, body.byte()?);
                Self::Truncate((0..count).map(|_| number(&mut body)).collect::<Option<_>>()?)
            }
            _ => Self::Other,
        })
    }
}

fn number(body: &mut Cursor) -> Option<u32> {
    body.big(4)?.try_into().ok()
}

fn relation(mut body: Cursor) -> Option<Relation> {
    let (id, name) = (number(&mut body)?, TableName { schema: body.text()?, table: body.text()? });
    let (has_full_identity, count) = (body.byte()? == b'f', body.big(2)?);
    let attribute = |_| {
        let (is_identity, name) = (body.byte()? & 1 == 1, body.text()?);
        Some(Attribute { name, is_identity, declared: (number(&mut body)?, number(&mut body)?.cast_signed()) })
    };
    Some(Relation { id, name, has_full_identity, columns: (0..count).map(attribute).collect::<Option<_>>()? })
}

fn row_message(mut body: Cursor, lsn: Lsn, is_insert: bool) -> Option<RowMessage> {
    let mut message = RowMessage { lsn, relation: number(&mut body)?, is_insert, old: None, new: None };
    while let Some(kind) = body.byte() {
        // An old key has nulls in place of the other columns.
        let null = if kind == b'K' { Cell::Absent } else { Cell::Null };
        let row = (0..body.big(2)?).map(|_| cell(&mut body, &null)).collect::<Option<_>>()?;
        *(if kind == b'N' { &mut message.new } else { &mut message.old }) = Some(row);
    }
    Some(message)
}

fn cell(body: &mut Cursor, null: &Cell) -> Option<Cell> {
    match body.byte()? {
        b'n' => Some(null.clone()),
        // A large value that the update did not touch.
        b'u' => Some(Cell::Absent),
        b't' => body.big(4).and_then(|length| body.bytes(length as usize)).map(Cell::Value),
        _ => None,
    }
}
