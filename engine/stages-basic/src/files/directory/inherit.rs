//! Turns Data Collector's places into ours, which takes the files and so is left to the engine.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use millrace_record::format::{Charset, Position};

use super::Order;
use super::folder::{Folder, Listed};
use super::input::Head;
use super::offset::{Offset, Place, Round, Stamp};
use super::origin::Reading;
use super::package::{Member, Package};
use super::streamsets::{Inherited, Mark};
use crate::files::disk::Nanos;
use crate::formats::{Content, Opener};

const MILLI: Nanos = 1_000_000;
const AVRO_SYNC_BYTES: usize = 16;

/// Passes over the files that come before the last one named, in Data Collector's order, and lines up the named ones.
pub fn take_stock(folder: &Folder, offset: &mut Offset, files: &[Listed]) {
    for file in &mut offset.inherited {
        if let Ok(within) = Path::new(&file.name).strip_prefix(&folder.root) {
            file.name = within.to_string_lossy().into_owned();
        }
    }
    offset.inherited.sort_by(|a, b| a.name.cmp(&b.name));
    if folder.order == Order::Lexicographical {
        return;
    }
    let rank = |file: &Listed| (file.arrival.max(file.stamp.modified) / MILLI, file.stamp.name.clone());
    let is_named = |file: &&Listed| offset.inherited.iter().any(|named| named.name == file.stamp.name);
    // If they have all been archived, whatever is there is new.
    let Some(last) = files.iter().filter(is_named).max_by_key(|file| rank(file)) else { return };
    let until = files.iter().filter(is_named).map(|file| file.arrival).max().unwrap_or_default();
    let until = files
        .iter()
        .filter(|file| file.arrival / MILLI <= until / MILLI)
        .map(|file| file.arrival)
        .fold(until, Nanos::max);
    // A round goes by time alone, so it would also pass over those of the same instant that come later by name.
    let mut ties: Vec<_> = files.iter().filter(|file| file.arrival <= until && rank(file) > rank(last)).collect();
    ties.sort_by_key(|file| rank(file));
    let unread = |file: &Listed| Inherited { name: file.stamp.name.clone(), member: None, mark: Mark::Start };
    offset.inherited.extend(ties.into_iter().map(unread));
    offset.round = Some(Round { after: Some(until), until, reached: Nanos::MAX });
}

/// Where reading carries on in a file, or that it is done.
pub fn place_of(file: &Inherited, folder: &Folder, reading: &Reading) -> io::Result<Place> {
    if Path::new(&file.name).has_root() {
        return Err(io::Error::other("The uploaded offset names it, but it is not in the folder that is read."));
    }
    if (file.mark, &file.member) == (Mark::End, &None) {
        return Ok(Place { is_done: true, ..unopened(file) });
    }
    let opened = folder.open(&file.name)?;
    let (stamp, head) = (Stamp::new(&file.name, &opened.metadata()?), Head::of(&opened)?);
    let start = Place::start(stamp.clone(), head.checksum(stamp.size));
    if (file.mark, &file.member) == (Mark::Start, &None) {
        return Ok(start);
    }
    let package = Package::open(opened, &head, &reading.unpacking)?;
    let missing =
        || io::Error::other("The uploaded offset does not name a file that is in this archive, if it is one.");
    let member = |cursor| package.member(cursor, &reading.unpacking)?.ok_or_else(missing);
    let (mut cursor, mut found) = (0, member(0)?);
    while found.name != file.member {
        (cursor, found) = (found.next, member(found.next)?);
    }
    let Member { next, content, .. } = found;
    let Position { bytes, lines } = match (file.mark, &reading.opener) {
        (Mark::Start, _) => Position::default(),
        (Mark::End, _) => return Ok(Place { member: next, ..start }),
        (Mark::Characters(count), Opener::Text(options)) => {
            let byte = byte_at(count, options.charset, content?)?;
            last_record_before(byte, &reading.opener, member(cursor)?.content?)
        }
        (Mark::Avro(block, read), Opener::Binary(_)) => {
            Position { bytes: block, lines: records_before(block, content?)?.saturating_add(read) }
        }
        _ => return Err(io::Error::other("The data format has changed since the offset was uploaded.")),
    };
    Ok(Place { member: cursor, bytes, lines, ..start })
}

pub fn unopened(file: &Inherited) -> Place {
    Place::start(Stamp { name: file.name.clone(), size: 0, modified: 0 }, 0)
}

/// Java counts two for a character beyond 16 bits, and one for each invalid sequence.
fn byte_at(characters: u64, charset: Charset, content: impl Read) -> io::Result<u64> {
    let (mut counted, mut awaited, mut bytes) = (0, 0, 0);
    for byte in BufReader::new(content).bytes() {
        let byte = byte?;
        let (units, following) = match (charset, byte) {
            (Charset::Utf8 | Charset::Detect, 0x80..=0xBF) if awaited > 0 => (0, awaited - 1),
            (Charset::Utf8 | Charset::Detect, 0xC2..=0xDF) => (1, 1),
            (Charset::Utf8 | Charset::Detect, 0xE0..=0xEF) => (1, 2),
            (Charset::Utf8 | Charset::Detect, 0xF0..=0xF4) => (2, 3),
            _ if charset.is_utf16() && bytes % 2 == 1 => (0, 0),
            _ => (1, 0),
        };
        if counted + units > characters {
            return Ok(bytes);
        }
        (counted, awaited, bytes) = (counted + units, following, bytes + 1);
    }
    // Java may have dropped a byte-order mark, and its JSON parser counts one more at the end.
    let short = || io::Error::other(format!("It has {counted} characters, and the uploaded offset is {characters}."));
    (characters <= counted + 1).then_some(bytes).ok_or_else(short)
}

/// The place just after the last record that starts before this byte.
fn last_record_before(byte: u64, opener: &Opener, content: Box<dyn Content>) -> Position {
    let (mut records, mut position) = (opener.open(content, None, Arc::default()), Position::default());
    while records.next().is_some_and(|item| item.unwrap_or_else(|bad| bad.record).header.position() < byte) {
        position = records.resume_point();
    }
    position
}

/// Adds up the counts that start an Avro file's blocks. One marker ends its header and each block.
fn records_before(block: u64, mut content: Box<dyn Content>) -> io::Result<u64> {
    let no_block = || io::Error::other(format!("No Avro block starts at byte {block}, where the uploaded offset is."));
    let mut marker = [0; AVRO_SYNC_BYTES];
    content.seek(io::SeekFrom::Start(block.checked_sub(AVRO_SYNC_BYTES as u64).ok_or_else(no_block)?))?;
    content.read_exact(&mut marker).map_err(|_| no_block())?;
    content.rewind()?;
    let (mut before, mut seen) = (BufReader::new(content).take(block), Vec::new());
    while !seen.ends_with(&marker) {
        seen.push(byte(&mut before)?);
    }
    if !seen.starts_with(b"Obj\x01") {
        return Err(no_block());
    }
    let mut records: u64 = 0;
    while before.limit() > 0 {
        records = records.saturating_add(long(&mut before)?);
        let length = long(&mut before)?;
        io::copy(&mut before.by_ref().take(length), &mut io::sink())?;
        let mut end = [0; AVRO_SYNC_BYTES];
        before.read_exact(&mut end).ok().filter(|()| end == marker).ok_or_else(no_block)?;
    }
    Ok(records)
}

/// One of Avro's zigzag numbers, which is not negative.
fn long(input: &mut impl Read) -> io::Result<u64> {
    let mut zigzag = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = byte(input)?;
        zigzag |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok(zigzag >> 1)
}

fn byte(input: &mut impl Read) -> io::Result<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).map(|()| byte[0])
}
