//! Writes batches to rolling files, and ties the files to checkpoints.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use millrace_record::{CompactString, Map, Record, Value};
use millrace_stage::{
    Checkpointed, Context, Destination, Encoded, Encoder, Flush, Json, Output, Prepared, SettingError, StageError, json,
};
use serde::Deserialize;

use super::compression::Compression;
use super::copier::Copier;
use super::encoder::{BatchEncoder, EncodedBatch};
use super::finish::{Finish, Published};
use super::journal::Journal;
use super::route::{Route, Router};
use super::state::{Naming, State, Whereabouts, sync};
use super::{FILE_CLOSED, WHOLE_FILE_PROCESSED, cannot_go_on, cannot_write};
use crate::formats::{AnyWriter, Maker};

/// How often to look whether a folder's period has ended, while no records come.
const PERIOD_POLL: Duration = Duration::from_secs(5);
/// How much is compressed at a time, unless a checkpoint comes first.
const PIECE_BYTES: usize = 512 * 1024;

/// What goes into the files.
pub struct Content {
    pub maker: Maker,
    pub compression: Compression,
    pub finish: Finish,
    /// Takes the place of the maker, for whole files.
    pub copier: Option<Copier>,
}

/// When a file is closed.
pub struct Rolling {
    pub max_records: u64,
    pub max_bytes: u64,
    pub idle: Option<Duration>,
    pub attribute: Option<String>,
    pub max_open_files: usize,
}

pub struct LocalFsDestination {
    router: Router,
    naming: Naming,
    rolling: Rolling,
    content: Content,
    context: Context,
    journal: Journal,
    next_number: u64,
    /// By folder, as the template gives it.
    open: BTreeMap<CompactString, OpenFile>,
    /// Closed since the last `prepare`.
    closed: Vec<Closed>,
    /// Closed before it, and so named at the next commit.
    covered: Vec<Closed>,
    /// For the files that have been named since the last `tick`.
    events: Vec<Record>,
    /// The files and folders that have changed since the last `prepare`.
    unsynced: BTreeSet<PathBuf>,
    /// Holds the records of one file at a time, and is empty between batches.
    buffer: Vec<u8>,
}

/// A file that can take more records. It holds no descriptor, so there can be many.
struct OpenFile {
    /// Its number and path, once it has content.
    on_disk: Option<(u64, PathBuf)>,
    writer: AnyWriter,
    /// Waits to be compressed.
    unpacked: Vec<u8>,
    length: u64,
    records: u64,
    written_at: Instant,
    /// A record and the time that led here, if the folder's period will end.
    sample: Option<(Record, i64)>,
}

/// A complete file that still has its temporary name.
struct Closed {
    path: PathBuf,
    /// What the event of a copy says beside its path.
    details: Option<Map>,
}

/// The records of a batch that go to one folder, and the time of the first.
type Groups = BTreeMap<CompactString, (Vec<Record>, Option<i64>)>;

impl Destination for LocalFsDestination {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for (folder, (records, time)) in self.group(records, output) {
            match self.content.copier {
                Some(_) => records.into_iter().try_for_each(|record| self.copy(&folder, record, output))?,
                None => self.write_group(folder, records, time, output)?,
            }
        }
        Ok(())
    }

    fn is_transactional(&self) -> bool {
        true
    }

    /// Only where a whole batch is sure to go to one file.
    fn encoder(&self) -> Option<Box<dyn Encoder>> {
        let Maker::Text(options) = &self.content.maker else { return None };
        let Rolling { max_records, max_bytes, attribute, .. } = &self.rolling;
        let rolls_within_batch = *max_records < u64::MAX || *max_bytes < u64::MAX || attribute.is_some();
        (self.router.is_uniform() && !rolls_within_batch).then(|| Box::new(BatchEncoder::new(options.clone())) as _)
    }

    fn write_encoded(&mut self, encoded: Encoded, output: &mut Output) -> Result<(), StageError> {
        let batch: EncodedBatch = *encoded.downcast().expect("it comes from this destination's encoder");
        let route = self.router.route(&batch.leading[0], now());
        let Route { folder, time } = route.map_err(|error| StageError::new(error.code, error.message))?;
        self.write_group(folder.clone(), batch.leading, time, output)?;
        let Some(mut file) = self.open.remove(&folder) else { return Ok(()) };
        let fits = matches!(&file.writer, AnyWriter::Text(writer) if writer.can_continue_with(&batch.writer));
        if fits {
            file.records += batch.count;
            batch.refused.into_iter().for_each(|(record, error)| output.reject(record, error));
            self.store(&folder, &mut file, &batch.bytes)?;
        }
        self.open.insert(folder.clone(), file);
        if fits { Ok(()) } else { self.write_group(folder, batch.fallback, time, output) }
    }
}

impl Checkpointed for LocalFsDestination {
    fn check(&self) -> Result<(), SettingError> {
        let folder = self.context.resolve(self.router.fixed_folder(now()).unwrap_or_default());
        self.context.bounds.check_setting("directory", &folder)?;
        let Some(file) = folder.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir()) else {
            return Ok(());
        };
        let message = format!("{} is a file, so it cannot hold the output. Choose a folder.", file.display());
        Err(SettingError::new("directory", message).with_code("HADOOPFS_41"))
    }

    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        let state = state.filter(|state| !state.is_null()).map(State::deserialize).transpose().map_err(|error| {
            let message =
                format!("The saved state of the output files cannot be understood: {error}. Reset the origin.");
            StageError::new("HADOOPFS_59", message)
        })?;
        let published = self.journal.begin(state.as_ref())?;
        published.into_iter().for_each(|file| self.announce(file, None));
        Ok(())
    }

    fn tick(&mut self, _: bool, output: &mut Output) -> Result<(), StageError> {
        output.events.append(&mut self.events);
        Ok(())
    }

    fn prepare(&mut self, closing: bool) -> Result<Prepared, StageError> {
        let now = now();
        let is_due = |folder: &str, file: &OpenFile| {
            let has_ended = |(record, time): &(Record, i64)| self.router.has_ended(folder, record, *time, now);
            let is_idle = self.rolling.idle.is_some_and(|idle| file.written_at.elapsed() >= idle);
            closing || is_idle || file.sample.as_ref().is_some_and(has_ended)
        };
        let due: Vec<_> = self.open.extract_if(.., |folder, file| is_due(folder, file)).collect();
        for (folder, file) in due {
            self.close(&folder, file)?;
        }
        let mut open = take(&mut self.open);
        open.iter_mut().try_for_each(|(folder, file)| self.settle(folder, file))?;
        self.open = open;
        self.covered.append(&mut self.closed);
        let state = State {
            run: self.naming.run.clone(),
            next: self.next_number,
            open: self.open.values().filter_map(|file| Some((file.on_disk.as_ref()?.0, file.length))).collect(),
            ending: self.content.compression.pack(self.content.maker.ending()),
            finish: self.content.finish,
            whereabouts: self.whereabouts(closing, now),
        };
        if self.journal.note_prepared(&state)? {
            self.unsynced.insert(self.journal.path().to_owned());
        }
        let unsynced = take(&mut self.unsynced);
        let flush: Flush = Box::new(move || unsynced.iter().try_for_each(|path| sync(path)));
        Ok(Prepared { state: json!(state), flush: Some(flush) })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        let live = self.live_folders();
        self.journal.note_committed(live)?;
        for Closed { path, details } in take(&mut self.covered) {
            self.context.permit.check()?;
            let published = self.content.finish.publish(&path, &self.naming.run);
            self.announce(published.map_err(|error| cannot_go_on(&path, error))?, details);
            self.unsynced.extend(path.parent().map(Path::to_owned));
        }
        Ok(())
    }

    fn wake_at(&self) -> Option<Instant> {
        let idle = self.open.values().filter_map(|file| file.written_at.checked_add(self.rolling.idle?));
        let period = self.open.values().any(|file| file.sample.is_some()).then(|| Instant::now() + PERIOD_POLL);
        let has_news = !self.closed.is_empty() || !self.events.is_empty();
        idle.chain(period).chain(has_news.then(Instant::now)).min()
    }
}

impl LocalFsDestination {
    pub fn new(router: Router, naming: Naming, rolling: Rolling, content: Content, context: &Context) -> Self {
        let (open, closed, covered, events, unsynced, buffer) = Default::default();
        let (journal, context) = (Journal::new(&context.private_dir, &naming.run), context.clone());
        Self {
            router,
            naming,
            rolling,
            content,
            context,
            journal,
            next_number: 0,
            open,
            closed,
            covered,
            events,
            unsynced,
            buffer,
        }
    }

    fn group(&self, records: Vec<Record>, output: &mut Output) -> Groups {
        let now = now();
        if self.router.is_uniform()
            && let Some(Ok(route)) = records.first().map(|first| self.router.route(first, now))
        {
            return Groups::from([(route.folder, (records, route.time))]);
        }
        let mut groups = Groups::new();
        for record in records {
            match self.router.route(&record, now) {
                Ok(route) => groups.entry(route.folder).or_insert((Vec::new(), route.time)).0.push(record),
                Err(error) => output.reject(record, error),
            }
        }
        groups
    }

    fn write_group(
        &mut self,
        folder: CompactString,
        records: Vec<Record>,
        time: Option<i64>,
        output: &mut Output,
    ) -> Result<(), StageError> {
        let mut current = self.open.remove(&folder);
        for record in records {
            let rolls = self.rolling.attribute.as_ref().is_some_and(|name| record.header.attribute(name).is_some());
            if let Some(file) = current.take_if(|file| rolls || file.writer.needs_new_file(&record)) {
                self.close(&folder, file)?;
            }
            let file = current.get_or_insert_with(|| OpenFile {
                on_disk: None,
                writer: self.content.maker.writer(),
                unpacked: Vec::new(),
                length: 0,
                records: 0,
                written_at: Instant::now(),
                sample: time.map(|time| (record.clone(), time)),
            });
            match file.writer.write(&record, &mut self.buffer) {
                Ok(()) => file.records += 1,
                Err(error) => output.reject(record, error),
            }
            // What compression leaves of the records is known only once it has been done.
            if self.content.compression != Compression::None {
                self.store_buffer(&folder, file)?;
            }
            let length = file.length + (self.buffer.len() + file.writer.held_back()) as u64;
            let is_full = file.records >= self.rolling.max_records || length >= self.rolling.max_bytes;
            if let Some(file) = current.take_if(|_| is_full) {
                self.close(&folder, file)?;
            }
        }
        let Some(mut file) = current else { return Ok(()) };
        self.store_buffer(&folder, &mut file)?;
        file.written_at = Instant::now();
        self.make_room()?;
        self.open.insert(folder, file);
        Ok(())
    }

    fn copy(&mut self, folder: &str, record: Record, output: &mut Output) -> Result<(), StageError> {
        let absolute = self.absolute(folder)?;
        let Some(copier) = &mut self.content.copier else { return Ok(()) };
        let order = match copier.accept(&record, &absolute) {
            Ok(order) => order,
            Err(error) => {
                output.reject(record, error);
                return Ok(());
            }
        };
        let path = self.reserve(folder)?.1.with_added_extension(&order.name);
        let details = order.fulfil(&path, self.context.wants_events).map_err(|error| cannot_write(&path, error))?;
        self.unsynced.insert(path.clone());
        self.closed.push(Closed { path, details: Some(details) });
        Ok(())
    }

    fn announce(&mut self, Published { path, length }: Published, details: Option<Map>) {
        if let Some(copier) = &mut self.content.copier {
            copier.note_published(&path);
        }
        // A copy's name, and a folder that depends on the record, may quote one.
        let shown = match (self.content.finish, self.router.depends_on_record()) {
            (Finish::Copy, _) => "a copy of a file".into(),
            (_, true) => path.file_name().unwrap_or_default().to_string_lossy(),
            (_, false) => path.to_string_lossy(),
        };
        self.context.log.info(format_args!("Closed {shown} ({length} bytes)."));
        if !self.context.wants_events {
            return;
        }
        let full_path = Value::from(path.to_string_lossy().as_ref());
        self.events.push(if self.content.finish == Finish::Copy {
            let mut fields = details.unwrap_or_else(|| Map::from_iter([("sourceFileInfo", Map::new().into())]));
            fields.insert("targetFileInfo", Value::Map(Map::from_iter([("path", full_path)])));
            self.context.event(WHOLE_FILE_PROCESSED, 1, fields)
        } else {
            let name = path.file_name().unwrap_or_default().to_string_lossy().as_ref().into();
            let fields = [("filepath", full_path), ("filename", name), ("length", length.cast_signed().into())];
            self.context.event(FILE_CLOSED, 1, Map::from_iter(fields))
        });
    }

    fn make_room(&mut self) -> Result<(), StageError> {
        if self.open.len() < self.rolling.max_open_files {
            return Ok(());
        }
        let idlest = self.open.iter().min_by_key(|(_, file)| file.written_at).map(|(folder, _)| folder.clone());
        let idlest = idlest.and_then(|folder| self.open.remove_entry(&folder));
        idlest.map_or(Ok(()), |(folder, file)| self.close(&folder, file))
    }

    fn close(&mut self, folder: &str, mut file: OpenFile) -> Result<(), StageError> {
        if file.records > 0 {
            self.buffer.extend(self.content.maker.ending());
        }
        self.settle(folder, &mut file)?;
        self.closed.extend(file.on_disk.map(|(_, path)| Closed { path, details: None }));
        Ok(())
    }

    /// Puts all of a file's records on disk, and ends at a place where the file may be cut.
    fn settle(&mut self, folder: &str, file: &mut OpenFile) -> Result<(), StageError> {
        file.writer.flush(&mut self.buffer);
        self.store_buffer(folder, file)?;
        self.pack(folder, file)
    }

    fn pack(&mut self, folder: &str, file: &mut OpenFile) -> Result<(), StageError> {
        let piece = self.content.compression.pack(take(&mut file.unpacked));
        self.append(folder, file, &piece)
    }

    fn store_buffer(&mut self, folder: &str, file: &mut OpenFile) -> Result<(), StageError> {
        let mut buffer = take(&mut self.buffer);
        self.store(folder, file, &buffer)?;
        buffer.clear();
        self.buffer = buffer;
        Ok(())
    }

    fn store(&mut self, folder: &str, file: &mut OpenFile, bytes: &[u8]) -> Result<(), StageError> {
        if self.content.compression == Compression::None {
            return self.append(folder, file, bytes);
        }
        file.unpacked.extend_from_slice(bytes);
        if file.unpacked.len() < PIECE_BYTES { Ok(()) } else { self.pack(folder, file) }
    }

    fn append(&mut self, folder: &str, file: &mut OpenFile, bytes: &[u8]) -> Result<(), StageError> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.context.permit.check()?;
        // Only a new file is created, so a run whose files have been taken over cannot write any more to them.
        let is_new = file.on_disk.is_none();
        let (_, path) = match &mut file.on_disk {
            Some(on_disk) => on_disk,
            absent => absent.insert(self.reserve(folder)?),
        };
        let opened = OpenOptions::new().append(true).create_new(is_new).open(&*path);
        opened.and_then(|mut file| file.write_all(bytes)).map_err(|error| cannot_go_on(path, error))?;
        self.unsynced.insert(path.clone());
        file.length += bytes.len() as u64;
        Ok(())
    }

    fn reserve(&mut self, folder: &str) -> Result<(u64, PathBuf), StageError> {
        self.context.permit.check()?;
        let folder = self.absolute(folder)?;
        self.journal.note_folder(&folder)?;
        fs::create_dir_all(&folder).map_err(|error| cannot_write(&folder, error))?;
        let (number, path) = (self.next_number, folder.join(self.naming.temporary_name(self.next_number)));
        self.next_number += 1;
        self.unsynced.insert(folder);
        Ok((number, path))
    }

    fn absolute(&self, folder: &str) -> Result<PathBuf, StageError> {
        let folder = self.context.resolve(folder);
        self.context
            .bounds
            .check(&folder)
            .and_then(|()| std::path::absolute(&folder))
            .map_err(|error| cannot_write(&folder, error))
    }

    fn whereabouts(&self, closing: bool, now: i64) -> Whereabouts {
        let mut found = Whereabouts::default();
        if !self.context.can_fail_over || (closing && self.covered.is_empty()) {
            return found;
        }
        let absolute = |folder: Option<CompactString>| self.absolute(&folder?).ok();
        if self.router.depends_on_record() {
            found.root = absolute(self.router.root());
        } else {
            // The next file may be the first in its folder.
            found.folders = self.live_folders().into_iter().chain(absolute(self.router.fixed_folder(now))).collect();
        }
        found
    }

    /// Those that have a temporary file.
    fn live_folders(&self) -> BTreeSet<PathBuf> {
        let open = self.open.values().filter_map(|file| Some(&file.on_disk.as_ref()?.1));
        let closed = self.closed.iter().chain(&self.covered).map(|file| &file.path);
        open.chain(closed).filter_map(|path| Some(path.parent()?.to_owned())).collect()
    }
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
