//! Reads a folder's files one after another.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use millrace_record::format::{BadInput, Damage, Position, ReadOptions, Reader};
use millrace_record::{Header, Map, Record, RecordError, Source};
use millrace_stage::{Context, Extent, Json, Origin, Output, SettingError, StageError, Supply, json};

use super::folder::{Folder, Listed, Listing};
use super::input::Input;
use super::offset::{Finished, Offset, Place, Round, Stamp, arrival};
use super::tidy::{Fate, Tidy};

/// Reading waits for a commit when this many files are to be moved or deleted, because the offset lists them.
const MAX_FINISHED: usize = 200;
const SHORT_WAIT: Duration = Duration::from_millis(100);
const UNREADABLE: &str = "SPOOLDIR_01";
const TOO_LONG: &str = "SPOOLDIR_02";

pub struct Pace {
    pub batch_size: usize,
    pub poll: Duration,
}

pub struct DirectoryOrigin {
    folder: Folder,
    tidy: Tidy,
    options: Arc<ReadOptions>,
    pace: Pace,
    context: Context,
    offset: Offset,
    listing: Listing,
    reader: Option<Reader<Input>>,
    /// The bytes of the files that this run has finished, and of all that it has found.
    extent: Extent,
}

impl Origin for DirectoryOrigin {
    fn check(&self) -> Result<(), SettingError> {
        self.folder.check()
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.offset = offset.map(Offset::from_json).transpose()?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        while self.has_room(output) && !self.context.stop.is_cancelled() {
            if self.reader.is_some() {
                self.read_records(output);
            } else if let Some(place) = self.offset.place.clone().filter(|place| !place.is_done) {
                self.folder.check()?;
                self.reopen(&place, output);
            } else if self.offset.finished.len() >= MAX_FINISHED {
                return Ok(Supply::MoreAfter(SHORT_WAIT));
            } else if let Some(file) = self.next_file()? {
                self.open(&file, output);
            } else if self.listing.has_young_files {
                return Ok(Supply::MoreAfter(self.folder.min_age.clamp(SHORT_WAIT, self.pace.poll)));
            } else {
                return Ok(Supply::Idle(self.pace.poll));
            }
        }
        Ok(Supply::More)
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn extent(&self) -> Option<Extent> {
        let place = self.offset.place.as_ref().filter(|_| self.reader.is_some());
        let done = self.extent.done + place.map_or(0, |place| place.bytes.min(place.file.size));
        Some(Extent { done, total: self.extent.total.max(done) })
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let committed = Offset::from_json(offset)?.finished;
        committed.iter().try_for_each(|finished| self.tidy.apply(&self.folder.root, finished))?;
        self.offset.finished.retain(|finished| !committed.contains(finished));
        Ok(())
    }
}

impl DirectoryOrigin {
    pub fn new(folder: Folder, tidy: Tidy, options: Arc<ReadOptions>, pace: Pace, context: &Context) -> Self {
        let (offset, listing, reader) = Default::default();
        let (context, extent) = (context.clone(), Extent { done: 0, total: 0 });
        Self { folder, tidy, options, pace, context, offset, listing, reader, extent }
    }

    fn has_room(&self, output: &Output) -> bool {
        !output.is_full() && output.count() < self.pace.batch_size
    }

    fn next_file(&mut self) -> Result<Option<Listed>, StageError> {
        if self.listing.files.is_empty() {
            self.listing = self.folder.list_after(&self.offset)?;
            self.extent.total = self.extent.done + self.listing.files.iter().map(|file| file.stamp.size).sum::<u64>();
        }
        Ok(self.listing.files.pop_front())
    }

    fn open(&mut self, listed: &Listed, output: &mut Output) {
        let opened = File::open(&listed.path).and_then(|file| Ok((file.metadata()?, Input::new(file)?)));
        let round = self.listing.round.map(|round| Round { reached: listed.stamp.modified, ..round });
        let (metadata, (input, head)) = match opened {
            Ok(opened) => opened,
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => {
                self.offset.round = round;
                self.offset.place = Some(Place::start(listed.stamp.clone(), 0));
                return self.give_up(&error, output);
            }
        };
        // It has changed since it was listed, so the next round will have it.
        if round.is_some_and(|round| arrival(&metadata) > round.until) {
            return;
        }
        self.offset.round = round;
        let place = Place::start(Stamp::new(&listed.stamp.name, &metadata), head.checksum(metadata.len()));
        // A change of owner or permissions counts as an arrival, but brings nothing new.
        let is_same = |last: &Place| (&last.file, last.head) == (&place.file, place.head);
        if self.tidy.read == Fate::Keep && self.offset.place.as_ref().is_some_and(is_same) {
            return;
        }
        self.reader = Some(Reader::new(input, self.options.clone(), self.source(&listed.path, &place.file)));
        self.offset.place = Some(place);
    }

    /// Goes on with the file that an earlier run was reading.
    fn reopen(&mut self, place: &Place, output: &mut Output) {
        let path = self.folder.root.join(&place.file.name);
        let reopened = File::open(&path).and_then(|file| {
            let stamp = Stamp::new(&place.file.name, &file.metadata()?);
            let (input, head) = Input::new(file)?;
            let mut reader = Reader::new(input, self.options.clone(), self.source(&path, &stamp));
            let is_same = stamp == place.file || stamp.size > place.file.size;
            let mut now = Place::start(stamp.clone(), head.checksum(stamp.size));
            if is_same && head.checksum(place.file.size) == place.head {
                (now.bytes, now.lines) = (place.bytes, place.lines);
                reader.resume(Position { bytes: place.bytes, lines: place.lines })?;
            }
            Ok((reader, now))
        });
        match reopened {
            Ok((reader, place)) => (self.reader, self.offset.place) = (Some(reader), Some(place)),
            Err(error) => self.give_up(&error, output),
        }
    }

    fn read_records(&mut self, output: &mut Output) {
        while self.has_room(output) {
            let (Some(reader), Some(place)) = (&mut self.reader, &mut self.offset.place) else { return };
            let room = output.room_to_defer();
            let chunk = room.and_then(|(records, bytes)| reader.next_chunk(records.min(self.pace.batch_size), bytes));
            let item = if chunk.is_none() { reader.next() } else { None };
            Position { bytes: place.bytes, lines: place.lines } = reader.resume_point();
            match (chunk, item) {
                (Some(chunk), _) => {
                    let name = place.file.name.clone();
                    output.defer(chunk.byte_count(), move |output| {
                        chunk.records().for_each(|item| hand_on(item, &name, output))
                    });
                }
                (None, Some(item)) => {
                    let is_unreadable = item.as_ref().is_err_and(|bad| bad.damage == Damage::Unreadable);
                    hand_on(item, &place.file.name, output);
                    if is_unreadable {
                        return self.finish(true);
                    }
                }
                (None, None) => return self.finish(false),
            }
        }
    }

    fn give_up(&mut self, error: &io::Error, output: &mut Output) {
        let Some(place) = &self.offset.place else { return };
        let path = self.folder.root.join(&place.file.name);
        let fields: Map = [("file", path.to_string_lossy().as_ref().into())].into_iter().collect();
        let record = Record::with_header(fields.into(), Header::new(self.source(&path, &place.file), place.bytes));
        let message = format!("{} cannot be read from line {} on: {error}", place.file.name, place.lines + 1);
        output.reject(record, RecordError::new(UNREADABLE, message));
        self.finish(true);
    }

    fn finish(&mut self, is_unreadable: bool) {
        self.reader = None;
        let Some(place) = &mut self.offset.place else { return };
        place.is_done = true;
        self.extent.done += place.file.size;
        let finished = Finished { file: place.file.clone(), is_unreadable };
        if *self.tidy.fate(&finished) != Fate::Keep {
            self.offset.finished.push(finished);
        }
    }

    fn source(&self, path: &Path, stamp: &Stamp) -> Arc<Source> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let attributes = [
            ("file", path.to_string_lossy().into()),
            ("filename", name.as_ref().into()),
            ("mtime", (stamp.modified / 1_000_000).to_string().into()),
            ("baseDir", self.folder.root.to_string_lossy().into()),
        ];
        Arc::new(Source {
            name: name.into_owned(),
            creator: self.context.stage_id.clone(),
            attributes: attributes.into_iter().collect(),
            position_attribute: Some("offset"),
        })
    }
}

fn hand_on(item: Result<Record, Box<BadInput>>, file_name: &str, output: &mut Output) {
    let BadInput { record, error, damage } = match item {
        Ok(record) => return output.emit(record),
        Err(bad) => *bad,
    };
    let (code, extent) = match damage {
        Damage::Malformed => (error.code, ""),
        Damage::TooLong => (TOO_LONG, ""),
        Damage::Unreadable => (UNREADABLE, " cannot be read from here on"),
    };
    output.reject(record, RecordError::new(code, format!("{file_name}{extent}. {}", error.message)));
}
