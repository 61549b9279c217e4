//! The records of one file, or of each member of one archive.

use std::io::{self, Seek};
use std::sync::Arc;

use millrace_record::format::{BadInput, Damage, Position};
use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::{Context, Output, Rejected};
use millrace_stages_basic::formats::Records;
use millrace_stages_basic::packing::{Head, Member, Package};

use super::offset::Place;
use super::remote::Remote;
use super::{Codes, Fault, Reading};

pub struct OpenFile {
    remote: Remote,
    /// `None` if there is nothing to unpack.
    package: Option<Package>,
    source: Arc<Source>,
    codes: Codes,
    member: Option<OpenMember>,
}

struct OpenMember {
    records: Records,
    source: Arc<Source>,
    next: u64,
}

impl OpenFile {
    pub fn open(mut remote: Remote, size: u64, source: Source, codes: Codes, reading: &Reading) -> Result<Self, Fault> {
        let package = Head::of(&mut remote).and_then(|head| {
            remote.rewind()?;
            Package::packed(remote.clone(), size, &head, &reading.unpacking)
        });
        remote.check()?;
        Ok(Self { remote, package: package.map_err(damaged)?, source: Arc::new(source), codes, member: None })
    }

    /// Gives the next record or chunk of records, and moves the place past it. False at the end of the file.
    pub fn give(
        &mut self,
        place: &mut Place,
        reading: &Reading,
        context: &Context,
        output: &mut Output,
    ) -> Result<bool, Fault> {
        let Some(member) = &mut self.member else { return self.open_member(place, reading, output) };
        // Events need the counts, which text that is still unparsed does not tell.
        let room = output.room_to_defer().filter(|_| !context.wants_events);
        let chunk = room.and_then(|(records, bytes)| member.records.next_chunk(records.min(reading.batch_size), bytes));
        let item = if chunk.is_none() { member.records.next() } else { None };
        self.remote.check()?;
        Position { bytes: place.bytes, lines: place.lines } = member.records.resume_point();
        let (codes, next) = (self.codes, member.next);
        match (chunk, item) {
            (Some(chunk), _) => {
                let source = member.source.clone();
                output.defer(chunk.byte_count(), move || {
                    let source = source.clone();
                    chunk.records().map(move |item| item.map_err(|bad| rejection(*bad, &source.name, codes)))
                });
            }
            (None, Some(item)) => {
                let is_unreadable = item.as_ref().is_err_and(|bad| bad.damage == Damage::Unreadable);
                place.tally.count(item.is_ok());
                output.hand_on(item.map_err(|bad| rejection(*bad, &member.source.name, codes)));
                if is_unreadable {
                    place.is_unreadable = true;
                    self.leave_member(place, next);
                }
            }
            (None, None) => self.leave_member(place, next),
        }
        Ok(true)
    }

    fn open_member(&mut self, place: &mut Place, reading: &Reading, output: &mut Output) -> Result<bool, Fault> {
        let itself = || Member { name: None, next: 1, content: Ok(Box::new(self.remote.clone())) };
        let member = match &self.package {
            Some(package) => package.member(place.member, &reading.unpacking),
            None => Ok((place.member == 0).then(itself)),
        };
        self.remote.check()?;
        let Some(Member { name, next, content }) = member.map_err(damaged)? else { return Ok(false) };
        let source = name.map_or_else(|| self.source.clone(), |name| Arc::new(self.source_of(&name)));
        let opened = content.and_then(|content| {
            let mut records = reading.opener.open(content, None, source.clone());
            records.resume(Position { bytes: place.bytes, lines: place.lines }).map(|()| records)
        });
        self.remote.check()?;
        match opened {
            Ok(records) => self.member = Some(OpenMember { records, source, next }),
            Err(error) => {
                report(place, source, &error.to_string(), self.codes, output);
                self.leave_member(place, next);
            }
        }
        Ok(true)
    }

    fn leave_member(&mut self, place: &mut Place, next: u64) {
        (self.member, place.member, place.bytes, place.lines) = (None, next, 0, 0);
    }

    fn source_of(&self, member: &str) -> Source {
        let mut source = Source { name: format!("{}/{member}", self.source.name), ..Source::clone(&self.source) };
        let (folder, name) = member.rsplit_once('/').unwrap_or(("", member));
        source.attributes.insert("filePathInsideArchive", folder.into());
        source.attributes.insert("fileNameInsideArchive", name.into());
        source
    }
}

/// Makes the error record for content that cannot be read from this place on.
pub fn report(place: &mut Place, source: Arc<Source>, reason: &str, codes: Codes, output: &mut Output) {
    let message = format!("{} cannot be read from line {} on: {reason}", source.name, place.lines + 1);
    let fields = Map::from_iter([("file", Value::from(source.name.as_str()))]);
    let record = Record::with_header(fields.into(), Header::new(source, place.bytes));
    output.reject(record, RecordError::new(codes.unreadable, message));
    place.tally.count(false);
    place.is_unreadable = true;
}

fn damaged(error: io::Error) -> Fault {
    Fault::Unreadable(error.to_string())
}

#[cold]
fn rejection(BadInput { record, error, damage }: BadInput, name: &str, codes: Codes) -> Box<Rejected> {
    let (code, extent) = match damage {
        Damage::Malformed => (error.code, ""),
        Damage::TooLong => (codes.too_long, ""),
        Damage::Unreadable => (codes.unreadable, " cannot be read from here on"),
    };
    Box::new(Rejected { record, error: RecordError::new(code, format!("{name}{extent}. {}", error.message)) })
}
