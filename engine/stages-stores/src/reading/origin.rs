//! Reads a store's files one after another.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use millrace_record::Source;
use millrace_stage::{Context, Extent, Json, Origin, Output, SettingError, StageError, Supply, json};

use super::events::{self, Spell};
use super::file::{self, OpenFile};
use super::offset::Place;
use super::remote::Remote;
use super::whole::{self, Downloads};
use super::{Description, Fault, Finished, Listing, Offset, Reading, Stamp, Store};

/// Reading waits for a commit when this many files are to be moved or deleted, because the offset lists them.
const MAX_FINISHED: usize = 200;
const SHORT_WAIT: Duration = Duration::from_millis(100);

pub struct StoreOrigin {
    store: Arc<dyn Store>,
    reading: Reading,
    context: Context,
    offset: Offset,
    queue: VecDeque<Stamp>,
    open: Option<OpenFile>,
    /// Only for whole files.
    downloads: Option<Downloads>,
    /// `None` once `no-more-data` has told of it.
    spell: Option<Spell>,
    /// The bytes of the files that this run has finished, and of all that it has found.
    extent: Extent,
}

impl Origin for StoreOrigin {
    fn check(&self) -> Result<(), SettingError> {
        self.store.check()
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.offset = offset.map(Offset::from_json).transpose()?.unwrap_or_default();
        self.offset.place.take_if(|place| !self.store.selects(&place.file.name));
        self.downloads = self.deletes_files().then(|| Downloads::new(&self.context)).transpose()?;
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        while self.has_room(output) && !self.context.stop.is_cancelled() {
            match self.step(output) {
                Ok(None) => {}
                Ok(Some(supply)) => return Ok(supply),
                Err(Fault::Abandoned) => {
                    self.open = None;
                    break;
                }
                Err(Fault::Changed) => return Ok(self.look_again()),
                Err(Fault::Unreadable(reason)) => self.give_up(&reason, output),
                Err(Fault::Outage(error)) => return Err(error),
            }
        }
        Ok(Supply::More)
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn deletes_files(&self) -> bool {
        super::is_whole_file(&self.reading.opener)
    }

    fn extent(&self) -> Option<Extent> {
        let done = self.extent.done + self.offset.place.as_ref().map_or(0, |place| place.bytes.min(place.file.size));
        Some(Extent { done, total: self.extent.total.max(done) })
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let committed = Offset::from_json(offset)?;
        // Several offsets in a row list a file, until the first of them has been committed.
        for finished in self.offset.finished.extract_if(.., |finished| committed.finished.contains(finished)) {
            if self.store.selects(&finished.file.name) {
                self.store.tidy(&finished)?;
            }
        }
        self.downloads.as_mut().map_or(Ok(()), |downloads| downloads.release(committed.files))
    }
}

impl StoreOrigin {
    pub(super) fn new(store: Arc<dyn Store>, reading: Reading, context: &Context) -> Self {
        let (offset, queue, open, downloads) = Default::default();
        let (context, spell, extent) = (context.clone(), Some(Spell::default()), Extent { done: 0, total: 0 });
        Self { store, reading, context, offset, queue, open, downloads, spell, extent }
    }

    fn has_room(&self, output: &Output) -> bool {
        !output.is_full() && output.count().max(output.events.len() / 2) < self.reading.batch_size
    }

    /// Does the next small thing, and tells if that ends the batch.
    fn step(&mut self, output: &mut Output) -> Result<Option<Supply>, Fault> {
        match (&mut self.offset.place, &mut self.open) {
            (Some(place), Some(open)) => {
                if !open.give(place, &self.reading, &self.context, output)? {
                    self.finish(output);
                    // A batch's events are acted on together, so each file's must come before the next file's records.
                    if self.context.wants_events {
                        return Ok(Some(Supply::More));
                    }
                }
                Ok(None)
            }
            (Some(place), None) => {
                let file = place.file.clone();
                self.open_file(&file, output)
            }
            (None, _) => self.choose_file(output),
        }
    }

    fn choose_file(&mut self, output: &mut Output) -> Result<Option<Supply>, Fault> {
        if self.offset.finished.len() >= MAX_FINISHED || self.downloads.as_ref().is_some_and(Downloads::is_full) {
            return Ok(Some(Supply::MoreAfter(SHORT_WAIT)));
        }
        if self.offset == Offset::default()
            && let Some(first) = self.store.first()?
        {
            (self.offset.after, self.offset.place) = (Some(first.mark()), Some(Place::start(first)));
            return Ok(None);
        }
        if self.queue.is_empty() {
            // What has been read is not held back by a listing, and `no-more-data` gets a batch to itself.
            if !output.is_empty() {
                return Ok(Some(Supply::More));
            }
            let mut listing = Listing::new(&self.offset, self.reading.order);
            self.store.list(&mut listing)?;
            self.queue = listing.into_files();
            self.extent.total = self.extent.done + self.queue.iter().map(|file| file.size).sum::<u64>();
        }
        let Some(file) = self.queue.pop_front() else { return Ok(Some(self.run_dry(output))) };
        let age = jiff::Timestamp::now().as_millisecond().saturating_sub(file.modified);
        if self.reading.min_age_millis > 0 && age < self.reading.min_age_millis {
            // It may yet change, and others may come before it.
            self.queue.clear();
            let wait = Duration::from_millis(self.reading.min_age_millis.abs_diff(age));
            return Ok(Some(Supply::MoreAfter(wait.clamp(SHORT_WAIT, self.reading.poll))));
        }
        self.offset.place = Some(Place::start(file));
        Ok(None)
    }

    fn open_file(&mut self, file: &Stamp, output: &mut Output) -> Result<Option<Supply>, Fault> {
        let Description { attributes, position_attribute, info } = self.store.describe(file)?;
        let source = Source { attributes, position_attribute, ..self.source(file) };
        let remote = Remote::new(self.store.clone(), file.clone());
        let Some(downloads) = &mut self.downloads else {
            self.open = Some(OpenFile::open(remote, file.size, source, self.store.codes(), &self.reading)?);
            self.begin(output);
            return Ok(None);
        };
        output.emit(whole::record(downloads.fetch(self.offset.files, file, remote)?, info, source));
        self.begin(output);
        self.offset.place.iter_mut().for_each(|place| place.tally.count(true));
        self.finish(output);
        // The next may take long to fetch.
        Ok(Some(Supply::More))
    }

    fn begin(&mut self, output: &mut Output) {
        let Some(place) = self.offset.place.as_mut().filter(|place| !place.is_begun) else { return };
        place.is_begun = true;
        self.context.log.info(format_args!("Reading {} ({} bytes).", place.file.name, place.file.size));
        if self.context.wants_events {
            output.emit_event(events::new_file(&self.context, &self.store.path(&place.file.name)));
        }
    }

    fn finish(&mut self, output: &mut Output) {
        self.open = None;
        let Some(Place { file, tally, is_unreadable, .. }) = self.offset.place.take() else { return };
        self.offset.pass(&file, self.reading.order, self.reading.look_back_millis);
        self.extent.done += file.size;
        self.spell.get_or_insert_default().add(tally);
        if is_unreadable {
            self.context.log.warn(format_args!("Could not read all of {}. An error record says why.", file.name));
        } else if self.context.wants_events {
            output.emit_event(events::finished_file(&self.context, &self.store.path(&file.name), tally));
        }
        self.offset.finished.extend(Some(Finished { file, is_unreadable }).filter(|it| self.store.has_to_tidy(it)));
    }

    fn give_up(&mut self, reason: &str, output: &mut Output) {
        if let Some(mut place) = self.offset.place.take() {
            let source = Arc::new(self.source(&place.file));
            file::report(&mut place, source, reason, self.store.codes(), output);
            self.offset.place = Some(place);
        }
        self.finish(output);
    }

    /// The offset has not passed the file, so the next listing has whatever took its place.
    fn look_again(&mut self) -> Supply {
        if let Some(Place { file, is_begun: true, .. }) = self.offset.place.take() {
            let outcome = "If it is still there, it is read again from its start";
            self.context.log.warn(format_args!("{} was changed or removed while it was read. {outcome}.", file.name));
        }
        self.open = None;
        self.queue.clear();
        Supply::MoreAfter(Duration::from_secs(1))
    }

    fn run_dry(&mut self, output: &mut Output) -> Supply {
        if let Some(spell) = self.spell.take().filter(|_| self.context.wants_events) {
            output.emit_event(events::no_more_data(&self.context, &spell));
        }
        Supply::Idle(self.reading.poll)
    }

    fn source(&self, file: &Stamp) -> Source {
        Source { name: self.store.path(&file.name), creator: self.context.stage_id.clone(), ..Source::default() }
    }
}
