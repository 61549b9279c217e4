//! From a row as the log packs it to cells as a query gives them.
//!
//! The driver's own reader gets a negative MEDIUMINT or TIME, the year 0000 and a TIMESTAMP after 2038 wrong.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};

use bytes::Bytes;
use jiff::Timestamp;
use mysql_async::consts::ColumnType::*;
use mysql_common::binlog::decimal::{Decimal, decimal_bin_size};

use super::layout::{Layout, Stored};
use super::{charset, json};
use crate::cursor::Cursor;
use crate::table::{Cell, Row};

/// `logged` tells of each column whether the row has it.
pub fn row(packed: &mut Cursor, layout: &Layout, logged: &[bool]) -> Option<Row> {
    let count = logged.iter().filter(|is_logged| **is_logged).count();
    let nulls = packed.bytes(count.div_ceil(8))?;
    let mut nulls = (0..count).map(|at| (nulls[at / 8] >> (at % 8)) & 1 == 1);
    let mut row = Row::with_capacity(logged.len());
    for (column, is_logged) in layout.columns.iter().zip(logged) {
        let cell = match is_logged {
            false => Cell::Absent,
            true if nulls.next()? => Cell::Null,
            true => cell(packed, column)?,
        };
        row.extend((!column.is_hidden()).then_some(cell));
    }
    Some(row)
}

fn cell(packed: &mut Cursor, column: &Stored) -> Option<Cell> {
    let [first, second] = column.metadata.map(usize::from);
    let text = match column.storage {
        MYSQL_TYPE_TINY => integer(packed, 1, column)?,
        MYSQL_TYPE_SHORT => integer(packed, 2, column)?,
        MYSQL_TYPE_INT24 => integer(packed, 3, column)?,
        MYSQL_TYPE_LONG => integer(packed, 4, column)?,
        MYSQL_TYPE_LONGLONG => integer(packed, 8, column)?,
        MYSQL_TYPE_FLOAT => format!("{:?}", f32::from_bits(packed.little(4)? as u32)),
        MYSQL_TYPE_DOUBLE => format!("{:?}", f64::from_bits(packed.little(8)?)),
        MYSQL_TYPE_NEWDECIMAL if second <= first => {
            Decimal::read_bin(&packed.bytes(decimal_bin_size(first, second))?[..], first, second, true)
                .ok()?
                .to_string()
        }
        MYSQL_TYPE_BIT => return packed.bytes(second + usize::from(first > 0)).map(Cell::Value),
        MYSQL_TYPE_ENUM => match packed.little(second)?.checked_sub(1) {
            Some(at) => column.declared.labels.get(at as usize)?.clone(),
            None => String::new(),
        },
        MYSQL_TYPE_SET => {
            let (bits, labels) = (packed.little(second)?, column.declared.labels.iter().take(64).enumerate());
            labels
                .filter(|(at, _)| (bits >> at) & 1 == 1)
                .map(|(_, label)| label.as_str())
                .collect::<Vec<_>>()
                .join(",")
        }
        MYSQL_TYPE_STRING => {
            // Two more bits of the length are kept, inverted, in the byte for the type.
            let length = second | ((!first & 0x30) << 4);
            return fixed(sized(packed, if length < 256 { 1 } else { 2 })?, length, column);
        }
        MYSQL_TYPE_VARCHAR => return Some(converted(sized(packed, if second == 0 { 1 } else { 2 })?, column)),
        MYSQL_TYPE_BLOB | MYSQL_TYPE_GEOMETRY | MYSQL_TYPE_VECTOR => {
            return Some(converted(sized(packed, first)?, column));
        }
        MYSQL_TYPE_JSON => json::text(&sized(packed, first)?)?,
        _ => temporal(packed, column)?,
    };
    Some(Cell::Value(text.into()))
}

fn integer(packed: &mut Cursor, bytes: usize, column: &Stored) -> Option<String> {
    let (bits, spare) = (packed.little(bytes)?, 64 - 8 * bytes);
    Some(if column.declared.is_unsigned() {
        bits.to_string()
    } else {
        ((bits << spare).cast_signed() >> spare).to_string()
    })
}

fn sized(packed: &mut Cursor, length_bytes: usize) -> Option<Bytes> {
    packed.little(length_bytes).and_then(|length| packed.bytes(length as usize))
}

fn converted(bytes: Bytes, column: &Stored) -> Cell {
    match column.declared.charset.as_str() {
        "" => Cell::Value(bytes),
        charset => match charset::decode(charset, &bytes) {
            Some(Cow::Owned(text)) => Cell::Value(text.into()),
            Some(Cow::Borrowed(_)) => Cell::Value(bytes),
            None => Cell::Garbled(bytes),
        },
    }
}

/// The log leaves out the padding, which a query gives of bytes but not of text.
fn fixed(bytes: Bytes, length: usize, column: &Stored) -> Option<Cell> {
    if !column.declared.charset.is_empty() {
        return Some(converted(bytes, column));
    }
    let mut bytes = bytes.to_vec();
    bytes.resize(length, 0);
    let text = match (column.declared.base(), length) {
        ("uuid", 16) => uuid(bytes.try_into().ok()?),
        ("inet6", 16) => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).ok()?).to_string(),
        ("inet4", 4) => Ipv4Addr::from(<[u8; 4]>::try_from(bytes).ok()?).to_string(),
        _ => return Some(Cell::Value(bytes.into())),
    };
    Some(Cell::Value(text.into()))
}

pub fn uuid(bytes: [u8; 16]) -> String {
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}

fn temporal(packed: &mut Cursor, column: &Stored) -> Option<String> {
    // A byte holds two digits of a second.
    let fraction_bytes = usize::from(column.metadata[0].min(6)).div_ceil(2);
    let micros = |fraction: u64| fraction * 100_u64.pow(3 - fraction_bytes as u32);
    let in_decimal = |digits: u64| [digits / 10_000, digits / 100 % 100, digits % 100];
    let in_bits = |bits: u64| [bits >> 12, (bits >> 6) & 63, bits & 63];
    // MariaDB's own older types for fractions have lengths that the log does not tell.
    let is_whole = column.declared.size().0 == 0;
    Some(match column.storage {
        MYSQL_TYPE_YEAR => {
            packed.byte().map(|year| format!("{:04}", if year == 0 { 0 } else { 1900 + u32::from(year) }))?
        }
        MYSQL_TYPE_NEWDATE => packed.little(3).map(|bits| date([bits >> 9, (bits >> 5) & 15, bits & 31]))?,
        MYSQL_TYPE_TIMESTAMP2 => instant(packed.big(4)?, micros(packed.big(fraction_bytes)?))?,
        MYSQL_TYPE_DATETIME2 => {
            let (bits, fraction) = (packed.big(5)? & ((1 << 39) - 1), packed.big(fraction_bytes)?);
            let (months, day) = (bits >> 22, (bits >> 17) & 31);
            format!("{} {}", date([months / 13, months % 13, day]), time(in_bits(bits & 0x1_ffff), micros(fraction)))
        }
        MYSQL_TYPE_TIME2 => {
            // Whole and fraction are one number, which is offset by half of its range.
            let shift = 8 * fraction_bytes;
            let signed = packed.big(3 + fraction_bytes)?.cast_signed() - (1 << (23 + shift));
            let bits = signed.unsigned_abs();
            format!(
                "{}{}",
                if signed < 0 { "-" } else { "" },
                time(in_bits(bits >> shift), micros(bits & ((1 << shift) - 1)))
            )
        }
        MYSQL_TYPE_TIMESTAMP if is_whole => instant(packed.little(4)?, 0)?,
        MYSQL_TYPE_DATETIME if is_whole => {
            let digits = packed.little(8)?;
            format!("{} {}", date(in_decimal(digits / 1_000_000)), time(in_decimal(digits % 1_000_000), 0))
        }
        MYSQL_TYPE_TIME if is_whole => {
            let signed = (packed.little(3)? << 40).cast_signed() >> 40;
            format!("{}{}", if signed < 0 { "-" } else { "" }, time(in_decimal(signed.unsigned_abs()), 0))
        }
        _ => return None,
    })
}

fn date([year, month, day]: [u64; 3]) -> String {
    format!("{year:04}-{month:02}-{day:02}")
}

fn time([hours, minutes, seconds]: [u64; 3], micros: u64) -> String {
    let fraction = if micros > 0 { format!(".{micros:06}") } else { String::new() };
    format!("{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}

fn instant(seconds: u64, micros: u64) -> Option<String> {
    if (seconds, micros) == (0, 0) {
        return Some("0000-00-00 00:00:00".to_owned());
    }
    let moment = Timestamp::from_microsecond((seconds * 1_000_000 + micros).cast_signed()).ok()?;
    Some(moment.strftime("%Y-%m-%d %H:%M:%S%.f").to_string())
}
