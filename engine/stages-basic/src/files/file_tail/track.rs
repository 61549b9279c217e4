//! Follows one log from file to file.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::Output;

use super::cut::{Delivery, Ending, line_length};
use super::family::{Family, Sibling};
use super::origin::Following;
use super::place::{Place, Search};
use crate::files::disk::{Nanos, file_source, inode, modified};

pub const START: &str = "START";
pub const END: &str = "END";
pub const ERROR: &str = "ERROR";
pub const UNREADABLE: &str = "TAIL_11";

const BLOCK: usize = 128 << 10;
/// A record that has not ended by here is cut off.
const MAX_BLOCK: usize = 16 << 20;
/// How long a file that has been deleted or moved away is still watched after its last write.
const LINGER: Duration = Duration::from_secs(60);

pub struct Track {
    pub family: Family,
    pub place: Option<Place>,
    file: Option<File>,
}

pub enum Progress {
    Moved,
    /// It has read a file to its end, which was at this place.
    Finished(Place),
    /// A record may be whole after this long.
    Waiting(Duration),
    Dry,
}

impl Track {
    pub fn new(family: Family, place: Option<Place>) -> Self {
        Self { family, place, file: None }
    }

    pub fn step(&mut self, how: &Following, output: &mut Output) -> io::Result<Progress> {
        let progress = self.read(false, how, output)?;
        if matches!(progress, Progress::Moved) || self.is_on_active_file() {
            return Ok(progress);
        }
        let Some(siblings) = self.family.siblings()? else { return Ok(progress) };
        let Some(place) = &mut self.place else {
            let first = self.family.first_rank();
            let is_due = |file: &&Sibling| file.rank.is_some() && file.rank >= first && file.metadata.len() > 0;
            return siblings.iter().find(is_due).map_or(Ok(Progress::Dry), |file| self.start(file, how, output));
        };
        if self.file.is_none() && !place.is_lost {
            self.reopen(&siblings, how, output)?;
            return Ok(Progress::Moved);
        }
        let own = siblings.iter().rfind(|file| !place.is_lost && inode(&file.metadata) == place.inode);
        if let Some(own) = own.filter(|_| self.family.is_renamed()) {
            place.name.clone_from(&own.name);
        }
        let successor = place.successor(&self.family, &siblings)?;
        let is_abandoned = own.is_none() && siblings.iter().all(|file| file.rank.is_none()) && self.quiet()? >= LINGER;
        if successor.is_none() && !is_abandoned {
            return Ok(progress);
        }
        if matches!(self.read(true, how, output)?, Progress::Moved) {
            return Ok(Progress::Moved);
        }
        let next = successor.map(|file| Place::start(&self.family, file)).transpose()?;
        if matches!(next, Some(None)) {
            return Ok(Progress::Moved);
        }
        let ended = self.place.take().filter(|place| !place.is_lost);
        ended.iter().for_each(|place| self.announce(END, place, how, output));
        (self.place, self.file) = next.flatten().unzip();
        self.place.iter().for_each(|place| self.announce(START, place, how, output));
        Ok(ended.map_or(Progress::Moved, Progress::Finished))
    }

    fn is_on_active_file(&self) -> bool {
        let Some(place) = self.place.as_ref().filter(|_| self.file.is_some()) else { return false };
        self.family.folder.join(&self.family.name).metadata().is_ok_and(|active| inode(&active) == place.inode)
    }

    /// How long the file has been unchanged.
    fn quiet(&self) -> io::Result<Duration> {
        let Some(file) = &self.file else { return Ok(Duration::MAX) };
        // A time in the future would never be reached.
        Ok(file.metadata()?.modified()?.elapsed().unwrap_or_else(|ahead| ahead.duration()))
    }

    fn start(&mut self, sibling: &Sibling, how: &Following, output: &mut Output) -> io::Result<Progress> {
        (self.place, self.file) = Place::start(&self.family, sibling)?.unzip();
        self.place.iter().for_each(|place| self.announce(START, place, how, output));
        Ok(Progress::Moved)
    }

    /// After a restart, or once the open file has turned out to hold something else.
    fn reopen(&mut self, siblings: &[Sibling], how: &Following, output: &mut Output) -> io::Result<()> {
        let Some(mut place) = self.place.clone() else { return Ok(()) };
        match place.find(&self.family, siblings)? {
            Search::Unsure => {}
            Search::Found(sibling, file) => {
                (place.name, place.inode) = (sibling.name.clone(), inode(&sibling.metadata));
                self.file = Some(file);
            }
            Search::Gone if place.size > place.bytes => {
                place.is_lost = true;
                self.announce(ERROR, &place, how, output);
                let source = self.source(&place, place.since, how);
                let fields: Map = [("file", self.path_of(&place))].into_iter().collect();
                let message = format!(
                    "{} was truncated or removed with at least {} bytes unread. Rotate it by renaming, and keep the \
                     older file uncompressed for longer.",
                    place.name,
                    place.size - place.bytes
                );
                let record = Record::with_header(fields.into(), Header::new(source, place.bytes));
                output.reject(record, RecordError::new(UNREADABLE, message));
            }
            Search::Gone => {
                place.is_lost = true;
                self.announce(END, &place, how, output);
            }
        }
        self.place = Some(place);
        Ok(())
    }

    /// If `is_closed`, nothing more will be written to the file.
    fn read(&mut self, is_closed: bool, how: &Following, output: &mut Output) -> io::Result<Progress> {
        let (Some(file), Some(place)) = (&self.file, &self.place) else { return Ok(Progress::Dry) };
        // This comes before the read, so that the wait is never over for lines that were not yet seen.
        let (quiet, metadata) = (self.quiet()?, file.metadata()?);
        let (source, mut place) = (self.source(place, modified(&metadata), how), place.clone());
        let wait = how.multiline_wait.map(|wait| wait.saturating_sub(quiet));
        let mut delivery = Delivery { source, position: place.bytes, output, batch_size: how.batch_size };
        let mut length = BLOCK;
        let progress = loop {
            let Some(block) = place.read(file, length)? else {
                self.file = None;
                return Ok(Progress::Moved);
            };
            let (text, is_too_long) = (block.text(), !block.is_rest && length >= MAX_BLOCK);
            let first_line = line_length(text);
            let ending = match block.is_rest {
                true if is_closed => Ending::Closed,
                true if wait == Some(Duration::ZERO) => Ending::Quiet,
                _ if is_too_long => first_line.map_or(Ending::Closed, |_| Ending::Quiet),
                _ => Ending::Open,
            };
            let used = match place.is_in_long_line {
                true => first_line.unwrap_or(text.len()),
                false => how.cutter.deliver(text, ending, &mut delivery),
            };
            place.size = place.size.max(metadata.len());
            if used > 0 {
                let is_cut_off = is_too_long && used == text.len();
                place.is_in_long_line = first_line.is_none() && (place.is_in_long_line || is_cut_off);
                place.advance(&block, used);
                break Progress::Moved;
            } else if block.is_rest || is_too_long {
                break wait.filter(|_| first_line.is_some()).map_or(Progress::Dry, Progress::Waiting);
            }
            length *= 2;
        };
        self.place = Some(place);
        Ok(progress)
    }

    fn path_of(&self, place: &Place) -> Value {
        self.family.folder.join(&place.name).to_string_lossy().as_ref().into()
    }

    fn source(&self, place: &Place, modified: Nanos, how: &Following) -> Arc<Source> {
        let mut source = file_source(&self.family.folder.join(&place.name), modified, &how.context);
        if !self.family.tag.is_empty() {
            source.attributes.insert("tag", self.family.tag.as_str().into());
        }
        Arc::new(source)
    }

    fn announce(&self, event: &str, place: &Place, how: &Following, output: &mut Output) {
        match event {
            START => how.context.log.info(format_args!("Following {}.", place.name)),
            END => how.context.log.info(format_args!("Finished following {}.", place.name)),
            _ => how.context.log.warn(format_args!("{} was truncated or removed with lines unread.", place.name)),
        }
        let fields = [
            ("fileName", self.path_of(place)),
            ("inode", place.inode.to_string().as_str().into()),
            ("time", Value::Date(jiff::Timestamp::now().as_millisecond())),
            ("event", event.into()),
        ];
        let event = how.context.event(event, 1, fields.into_iter().collect::<Map>());
        let source = Source { name: "files".into(), creator: how.context.stage_id.clone(), ..Source::default() };
        output.emit_to(
            1,
            Record::with_header(event.value.clone(), Header::new(Arc::new(source), event.header.position())),
        );
        if how.context.wants_events {
            output.emit_event(event);
        }
    }
}
