//! Reads a folder's files one after another.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use millrace_record::format::{BadInput, Damage, Position};
use millrace_record::{Header, Map, Record, RecordError, Source};
use millrace_stage::{Context, Extent, Json, Origin, Output, Rejected, SettingError, StageError, Supply, json};

use super::events::{self, Spell};
use super::folder::{Folder, Listed, Listing};
use super::inherit;
use super::input::Head;
use super::known::Known;
use super::offset::{Finished, Offset, Place, Round, Stamp, arrival};
use super::package::{Package, Unpacking};
use super::tidy::Tidy;
use crate::files::disk::{Fate, Nanos, file_source};
use crate::formats::{Opener, Records};

/// Reading waits for a commit when this many files are to be moved or deleted, because the offset lists them.
const MAX_FINISHED: usize = 200;
const SHORT_WAIT: Duration = Duration::from_millis(100);
pub const UNREADABLE: &str = "SPOOLDIR_01";
pub const TOO_LONG: &str = "SPOOLDIR_02";

pub struct Reading {
    pub opener: Opener,
    pub unpacking: Unpacking,
    pub batch_size: usize,
    pub poll: Duration,
}

pub struct DirectoryOrigin {
    folder: Folder,
    tidy: Tidy,
    reading: Reading,
    context: Context,
    offset: Offset,
    listing: Listing,
    known: Known,
    package: Option<Package>,
    member: Option<OpenMember>,
    /// `None` once `no-more-data` has told of it.
    spell: Option<Spell>,
    /// The bytes of the files that this run has finished, and of all that it has found.
    extent: Extent,
}

struct OpenMember {
    records: Records,
    /// What errors call it.
    label: Arc<str>,
    next: u64,
}

impl Origin for DirectoryOrigin {
    fn check(&self) -> Result<(), SettingError> {
        self.tidy.check(&self.folder).and_then(|()| self.folder.check())
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.offset = offset.map(Offset::from_json).transpose()?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        self.tidy.purge(&self.folder)?;
        // A batch's events are acted on together, so each file's must come before the next file's records.
        while self.has_room(output) && !events::ends_a_file(output) && !self.context.stop.is_cancelled() {
            if self.member.is_some() {
                self.read_records(output);
            } else if self.package.is_some() {
                self.open_member(output).unwrap_or_else(|error| self.give_up(&error, output));
            } else if let Some(place) = self.offset.place.clone().filter(|place| !place.is_done) {
                self.folder.check()?;
                self.spell.get_or_insert_default().files += 1;
                self.reopen(&place).unwrap_or_else(|error| self.give_up(&error, output));
            } else if self.offset.finished.len() >= MAX_FINISHED {
                return Ok(Supply::MoreAfter(SHORT_WAIT));
            } else if !self.offset.inherited.is_empty() {
                self.inherit(output)?;
            } else if let Some(file) = self.next_file()? {
                self.open(&file, output);
            } else if self.listing.has_young_files {
                return Ok(Supply::MoreAfter(self.folder.min_age.clamp(SHORT_WAIT, self.reading.poll)));
            } else {
                return Ok(self.run_dry(output));
            }
        }
        Ok(Supply::More)
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn extent(&self) -> Option<Extent> {
        let place = self.offset.place.as_ref().filter(|_| self.package.is_some());
        let done = self.extent.done + place.map_or(0, |place| place.bytes.min(place.file.size));
        Some(Extent { done, total: self.extent.total.max(done) })
    }

    fn deletes_files(&self) -> bool {
        self.tidy.read == Fate::Delete
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let committed = Offset::from_json(offset)?.finished;
        committed.iter().try_for_each(|finished| self.tidy.apply(&self.folder, finished))?;
        self.offset.finished.retain(|finished| !committed.contains(finished));
        self.tidy.start_purging();
        self.tidy.purge(&self.folder)
    }
}

impl DirectoryOrigin {
    pub fn new(folder: Folder, tidy: Tidy, reading: Reading, context: &Context) -> Self {
        let (offset, listing, known, package, member) = Default::default();
        let (context, extent, spell) = (context.clone(), Extent { done: 0, total: 0 }, Some(Spell::default()));
        Self { folder, tidy, reading, context, offset, listing, known, package, member, spell, extent }
    }

    fn has_room(&self, output: &Output) -> bool {
        !output.is_full() && output.count().max(output.events.len() / 2) < self.reading.batch_size
    }

    /// `no-more-data` has a batch to itself, so that whatever it sets off comes after the last record.
    fn run_dry(&mut self, output: &mut Output) -> Supply {
        if self.context.wants_events && self.spell.is_some() && !output.is_empty() {
            return Supply::More;
        }
        if let Some(spell) = self.spell.take().filter(|_| self.context.wants_events) {
            output.emit_event(events::no_more_data(&self.context, &spell));
        }
        Supply::Idle(self.reading.poll)
    }

    fn next_file(&mut self) -> Result<Option<Listed>, StageError> {
        if self.listing.files.is_empty() {
            self.listing = self.folder.list_after(&mut self.offset, &mut self.known)?;
            self.extent.total = self.extent.done + self.listing.files.iter().map(|file| file.stamp.size).sum::<u64>();
        }
        Ok(self.listing.files.pop_front())
    }

    /// Notes that the listing has been read up to a file with this modification time.
    fn reach(&mut self, reached: Nanos) {
        self.offset.round = self.listing.round.map(|round| Round { reached, ..round });
        if let Some(folders) = self.listing.folders.take() {
            self.offset.folders = folders;
        }
    }

    fn open(&mut self, listed: &Listed, output: &mut Output) {
        let opened = self
            .folder
            .open(listed.path.strip_prefix(&self.folder.root).unwrap_or(&listed.path))
            .and_then(|file| Ok((file.metadata()?, Head::of(&file)?, file)));
        let place = match &opened {
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(_) => Place::start(listed.stamp.clone(), 0),
            // It has changed since it was listed, so the next round will have it.
            Ok((metadata, ..)) if self.listing.round.is_some_and(|round| arrival(metadata) > round.until) => return,
            Ok((metadata, head, _)) => {
                Place::start(Stamp::new(&listed.stamp.name, metadata), head.checksum(metadata.len()))
            }
        };
        self.reach(listed.stamp.modified);
        if opened.is_ok() {
            self.known.add(listed, &mut self.offset);
        }
        // A change of owner or permissions counts as an arrival, but brings nothing new.
        let is_same = |last: &Place| (&last.file, last.head) == (&place.file, place.head);
        if self.tidy.read == Fate::Keep && self.offset.place.as_ref().is_some_and(is_same) {
            return;
        }
        self.context.log.info(format_args!("Reading {} ({} bytes).", place.file.name, place.file.size));
        self.offset.place = Some(place);
        self.spell.get_or_insert_default().files += 1;
        if self.context.wants_events {
            output.emit_event(events::new_file(&self.context, &listed.path));
        }
        match opened.and_then(|(_, head, file)| Package::open(file, &head, &self.reading.unpacking)) {
            Ok(package) => self.package = Some(package),
            Err(error) => self.give_up(&error, output),
        }
    }

    /// Makes the next file of an uploaded offset the one that is being read.
    fn inherit(&mut self, output: &mut Output) -> Result<(), StageError> {
        self.folder.check()?;
        if self.offset.place.is_none() {
            inherit::take_stock(&self.folder, &mut self.offset, &self.folder.scan(|_| true)?);
        }
        let file = self.offset.inherited.remove(0);
        match inherit::place_of(&file, &self.folder, &self.reading) {
            Ok(place) => self.offset.place = Some(place),
            Err(error) => {
                self.offset.place = Some(inherit::unopened(&file));
                self.give_up(&error, output);
            }
        }
        Ok(())
    }

    /// Goes on with the file that an earlier run was reading.
    fn reopen(&mut self, place: &Place) -> io::Result<()> {
        let file = self.folder.open(&place.file.name)?;
        let (stamp, head) = (Stamp::new(&place.file.name, &file.metadata()?), Head::of(&file)?);
        let is_same = stamp == place.file || stamp.size > place.file.size;
        let start = Place::start(stamp.clone(), head.checksum(stamp.size));
        self.offset.place = Some(if is_same && head.checksum(place.file.size) == place.head {
            self.context.log.info(format_args!("Going on with {} from byte {}.", stamp.name, place.bytes));
            Place { file: start.file, head: start.head, ..place.clone() }
        } else {
            self.context.log.warn(format_args!("{} has changed, so it is read again from its start.", stamp.name));
            start
        });
        self.package = Some(Package::open(file, &head, &self.reading.unpacking)?);
        Ok(())
    }

    fn open_member(&mut self, output: &mut Output) -> io::Result<()> {
        let (Some(package), Some(place)) = (&self.package, &self.offset.place) else { return Ok(()) };
        let Some(member) = package.member(place.member, &self.reading.unpacking)? else {
            self.finish(output);
            return Ok(());
        };
        let (name, path) = (&place.file.name, self.folder.root.join(&place.file.name));
        let label = member.name.as_ref().map_or_else(|| name.clone(), |inner| format!("{inner} in {name}"));
        let source = self.source(&place.file, member.name.as_deref());
        let opened = member.content.and_then(|content| {
            let path = matches!(package, Package::Plain(_)).then_some(path.as_path());
            let mut records = self.reading.opener.open(content, path, source);
            if (place.bytes, place.lines) != (0, 0) {
                records.resume(Position { bytes: place.bytes, lines: place.lines })?;
            }
            Ok(records)
        });
        match opened {
            Ok(records) => self.member = Some(OpenMember { records, label: label.into(), next: member.next }),
            Err(error) => {
                self.report(&label, &error, output);
                self.leave_member(member.next);
            }
        }
        Ok(())
    }

    fn leave_member(&mut self, next: u64) {
        self.member = None;
        if let Some(place) = &mut self.offset.place {
            (place.member, place.bytes, place.lines) = (next, 0, 0);
        }
    }

    fn read_records(&mut self, output: &mut Output) {
        while self.has_room(output) {
            let (Some(member), Some(place)) = (&mut self.member, &mut self.offset.place) else { return };
            // Events need the counts, which text that is still unparsed does not tell.
            let room = output.room_to_defer().filter(|_| !self.context.wants_events);
            let batch_size = self.reading.batch_size;
            let chunk = room.and_then(|(records, bytes)| member.records.next_chunk(records.min(batch_size), bytes));
            let item = if chunk.is_none() { member.records.next() } else { None };
            Position { bytes: place.bytes, lines: place.lines } = member.records.resume_point();
            let next = member.next;
            match (chunk, item) {
                (Some(chunk), _) => {
                    let label = member.label.clone();
                    output.defer(chunk.byte_count(), move || {
                        let label = label.clone();
                        chunk.records().map(move |item| item.map_err(|bad| rejection(*bad, &label)))
                    });
                }
                (None, Some(item)) => {
                    if self.context.wants_events {
                        place.tally.count(item.is_ok());
                        self.spell.get_or_insert_default().tally.count(item.is_ok());
                    }
                    let is_unreadable = item.as_ref().is_err_and(|bad| bad.damage == Damage::Unreadable);
                    output.hand_on(item.map_err(|bad| rejection(*bad, &member.label)));
                    if is_unreadable {
                        place.is_unreadable = true;
                        return self.leave_member(next);
                    }
                }
                (None, None) => return self.leave_member(next),
            }
        }
    }

    fn report(&mut self, label: &str, error: &io::Error, output: &mut Output) {
        let Some(place) = self.offset.place.clone() else { return };
        let path = self.folder.root.join(&place.file.name);
        let fields: Map = [("file", path.to_string_lossy().as_ref().into())].into_iter().collect();
        let record = Record::with_header(fields.into(), Header::new(self.source(&place.file, None), place.bytes));
        let message = format!("{label} cannot be read from line {} on: {error}", place.lines + 1);
        output.reject(record, RecordError::new(UNREADABLE, message));
        self.spell.get_or_insert_default().tally.count(false);
        self.offset.place = Some(Place { is_unreadable: true, ..place });
    }

    fn give_up(&mut self, error: &io::Error, output: &mut Output) {
        let Some(name) = self.offset.place.as_ref().map(|place| place.file.name.clone()) else { return };
        self.report(&name, error, output);
        self.finish(output);
    }

    fn finish(&mut self, output: &mut Output) {
        self.package = None;
        let Some(place) = &mut self.offset.place else { return };
        place.is_done = true;
        self.extent.done += place.file.size;
        match place.is_unreadable {
            true => self
                .context
                .log
                .warn(format_args!("Could not read all of {}. An error record says why.", place.file.name)),
            false => self.context.log.info(format_args!("Finished reading {}.", place.file.name)),
        }
        if self.context.wants_events && !place.is_unreadable {
            let path = self.folder.root.join(&place.file.name);
            output.emit_event(events::finished_file(&self.context, &path, place.tally));
        }
        let finished = Finished { file: place.file.clone(), is_unreadable: place.is_unreadable };
        if *self.tidy.fate(&finished) != Fate::Keep {
            self.offset.finished.push(finished);
        }
    }

    fn source(&self, stamp: &Stamp, member: Option<&str>) -> Arc<Source> {
        let mut source = file_source(&self.folder.root.join(&stamp.name), stamp.modified, &self.context);
        source.attributes.insert("baseDir", self.folder.root.to_string_lossy().into());
        if let Some(member) = member {
            let (folder, name) = member.rsplit_once('/').unwrap_or(("", member));
            source.attributes.insert("filePathInsideArchive", folder.into());
            source.attributes.insert("fileNameInsideArchive", name.into());
            source.name = format!("{}/{member}", source.name);
        }
        Arc::new(source)
    }
}

#[cold]
fn rejection(BadInput { record, error, damage }: BadInput, file_name: &str) -> Box<Rejected> {
    let (code, extent) = match damage {
        Damage::Malformed => (error.code, ""),
        Damage::TooLong => (TOO_LONG, ""),
        Damage::Unreadable => (UNREADABLE, " cannot be read from here on"),
    };
    Box::new(Rejected { record, error: RecordError::new(code, format!("{file_name}{extent}. {}", error.message)) })
}
