//! Gathers records in journals, and uploads their objects once a checkpoint covers them.
//!
//! A journal names its objects, so uploading them again after a crash only replaces them with themselves. It is removed
//! once a checkpoint that no longer lists it has been stored.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt, stream};
use millrace_connect::Waiter;
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::{Checkpointed, Destination, Json, Output, Prepared, SettingError, StageError, json};

use super::journal::{Entry, Journal};
use super::round::{Round, Shape};
use super::route::Router;
use super::staging::Staging;
use super::state::{State, journal_id, unique_id};
use super::target::{Target, cannot_keep, cannot_write};
use crate::s3::client::Failure;
use crate::s3::location::Location;

pub const OBJECT_WRITTEN: &str = "S3 Object Written";
const UPLOADS_AT_ONCE: usize = 4;

pub struct Gatherer {
    router: Router,
    target: Target,
    shape: Shape,
    folder: PathBuf,
    /// That of the last `prepare`.
    state: State,
    round: Option<Round>,
    /// The journals that are complete, oldest first.
    sealed: Vec<Journal>,
    /// How many of those were complete at the last `prepare`.
    ripe: usize,
    /// Whether there may be journals that nothing needs any more.
    has_litter: bool,
    events: Vec<Record>,
    objects: u64,
}

impl Destination for Gatherer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let now = jiff::Timestamp::now().as_millisecond();
        for record in records {
            if let Err(error) = self.add(&record, now)? {
                output.reject(record, error);
            }
            if self.round.as_ref().is_some_and(|round| round.is_full(&self.shape)) {
                self.seal()?;
            }
        }
        self.round.as_mut().map_or(Ok(()), Round::spill).map_err(cannot_keep)
    }

    fn is_transactional(&self) -> bool {
        !self.target.context.can_fail_over
    }
}

impl Checkpointed for Gatherer {
    fn check(&self) -> Result<(), SettingError> {
        let places = [(self.target.home(), "bucket"), (self.state.staging.clone(), "staging")];
        places.into_iter().try_for_each(|(place, field)| place.map_or(Ok(()), |it| self.target.check(&it, field)))
    }

    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        fs::create_dir_all(&self.folder).map_err(cannot_keep)?;
        let Some(state) = state else { return Ok(()) };
        let State { lineage, staging, journals } = State::from_json(state)?;
        let staging = staging.map(|place| Staging::new(&self.target, &place, &lineage));
        self.state.lineage = lineage;
        for (id, length) in journals {
            let mut journal = Journal::new(&self.folder, id);
            journal.length = length;
            if self.recover(&journal, staging.as_ref())? {
                self.publish(&journal)?;
            }
        }
        Ok(())
    }

    fn tick(&mut self, _closing: bool, output: &mut Output) -> Result<(), StageError> {
        output.events.append(&mut self.events);
        Ok(())
    }

    fn prepare(&mut self, closing: bool) -> Result<Prepared, StageError> {
        match &mut self.round {
            Some(round) if !closing && Instant::now() < round.due => round.flush().map_err(cannot_keep)?,
            _ => self.seal()?,
        }
        self.ripe = self.sealed.len();
        self.state.journals = self.journals().map(|journal| (journal.id.clone(), journal.length)).collect();
        let grown = self.journals().filter(|journal| journal.length > journal.durable);
        let grown: Vec<_> = grown.map(|it| (it.id.clone(), it.path.clone(), it.durable..it.length)).collect();
        let (staging, waiter) = (self.staging(), Waiter::until_halt(&self.target.context));
        let folders: Vec<_> = self.folder.ancestors().take(3).map(PathBuf::from).collect();
        let flush = move || {
            for (id, path, stretch) in grown {
                let file = File::open(path).and_then(|file| file.sync_data().map(|()| file)).map_err(cannot_keep)?;
                if stretch.start == 0 {
                    folders.iter().try_for_each(|folder| File::open(folder)?.sync_all()).map_err(cannot_keep)?;
                }
                if let Some(staging) = &staging {
                    waiter.wait(staging.extend(&id, &file, stretch))?.map_err(cannot_write)?;
                }
            }
            Ok(())
        };
        Ok(Prepared { state: json!(self.state), flush: Some(Box::new(flush)) })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        let journals = self.sealed.iter_mut().chain(self.round.as_mut().map(|round| &mut round.journal));
        for journal in journals {
            let listed = self.state.journals.iter().find(|(id, _)| *id == journal.id);
            journal.durable = listed.map_or(0, |(_, length)| *length);
        }
        if self.has_litter {
            self.sweep()?;
        }
        for journal in self.sealed.drain(..std::mem::take(&mut self.ripe)).collect::<Vec<_>>() {
            self.publish(&journal)?;
        }
        Ok(())
    }

    fn wake_at(&self) -> Option<Instant> {
        let is_urgent = self.has_litter || !self.sealed.is_empty();
        if is_urgent { Some(Instant::now()) } else { self.round.as_ref().map(|round| round.due) }
    }
}

impl Gatherer {
    pub fn new(router: Router, target: Target, shape: Shape, staging: Option<Location>) -> Self {
        let folder = target.context.private_dir.join("journals");
        let state = State { lineage: unique_id(), staging, journals: Vec::new() };
        let (round, sealed, ripe, events, objects) = Default::default();
        Self { router, target, shape, folder, state, round, sealed, ripe, has_litter: true, events, objects }
    }

    fn add(&mut self, record: &Record, now: i64) -> Result<Result<(), RecordError>, StageError> {
        let route = match self.router.route(record, now) {
            Ok(route) => route,
            Err(error) => return Ok(Err(error)),
        };
        let new_journal = || Journal::new(&self.folder, journal_id(self.target.context.epoch));
        let round = self.round.get_or_insert_with(|| Round::new(new_journal(), &self.shape));
        if !round.has_object_for(&route, record).map_err(cannot_keep)? {
            let name = round.next_name(&self.shape, now, self.objects + 1);
            if let Err(error) = self.target.admit(&route, &name)? {
                return Ok(Err(error));
            }
            self.objects += 1;
            round.begin(&route, name, &self.shape).map_err(cannot_keep)?;
        }
        round.write(&route, record, &self.shape).map_err(cannot_keep)
    }

    fn seal(&mut self) -> Result<(), StageError> {
        if let Some(mut round) = self.round.take() {
            round.flush().map_err(cannot_keep)?;
            self.sealed.extend(Some(round.journal).filter(|journal| journal.length > 0));
            self.target.forget_buckets();
        }
        Ok(())
    }

    fn journals(&self) -> impl Iterator<Item = &Journal> {
        self.sealed.iter().chain(self.round.as_ref().map(|round| &round.journal)).filter(|journal| journal.length > 0)
    }

    fn staging(&self) -> Option<Staging> {
        self.state.staging.as_ref().map(|place| Staging::new(&self.target, place, &self.state.lineage))
    }

    /// False if its objects have been uploaded already.
    fn recover(&self, journal: &Journal, staging: Option<&Staging>) -> Result<bool, StageError> {
        match staging {
            _ if journal.path.metadata().is_ok_and(|file| file.len() >= journal.length) => Ok(true),
            Some(staging) => self.target.wait(staging.recover(journal)),
            None => {
                let message = "Records that wait for their S3 object are on the disk of the engine that last ran this. \
                               Start it there, or reset the origin to do without them. With Staging set, any engine \
                               can carry on.";
                Err(StageError::new("missing_state", message))
            }
        }
    }

    fn publish(&mut self, journal: &Journal) -> Result<(), StageError> {
        let file = File::open(&journal.path).map_err(cannot_keep)?;
        let entries = journal.entries(&file).map_err(cannot_keep)?;
        let uploads = stream::iter(entries).filter(|entry| std::future::ready(entry.records > 0));
        let uploads = uploads.map(|entry| self.upload(entry, &file)).buffered(UPLOADS_AT_ONCE);
        let events: Vec<_> = self.target.wait(uploads.try_collect())?;
        self.events.extend(events.into_iter().filter(|_| self.target.context.wants_events));
        self.has_litter = true;
        Ok(())
    }

    /// Gives the object's event.
    async fn upload(&self, entry: Entry, journal: &File) -> Result<Record, Failure> {
        let key = self.target.key(&entry.label.route, &entry.label.name);
        let object = self.target.object(&entry.label.route, &key);
        self.target.client.put_file(&object, &entry.assemble(journal, &self.folder).map_err(Failure::Disk)?).await?;
        let count = i32::try_from(entry.records).map_or(Value::Long(entry.records.cast_signed()), Value::Integer);
        let fields = [("bucket", object.bucket.into()), ("objectKey", object.key.into()), ("recordCount", count)];
        Ok(self.target.context.event(OBJECT_WRITTEN, 2, Map::from_iter(fields)))
    }

    /// Removes the journals that were uploaded, and those that an earlier run began after its last checkpoint.
    fn sweep(&mut self) -> Result<(), StageError> {
        let needed: Vec<_> = self.journals().map(|journal| journal.id.as_str()).collect();
        if let Some(staging) = self.staging() {
            self.target.wait(staging.keep_only(&needed, self.target.context.epoch))?;
        }
        for file in fs::read_dir(&self.folder).map_err(cannot_keep)? {
            let file = file.map_err(cannot_keep)?;
            if !needed.iter().any(|id| file.file_name() == *id) {
                self.target.context.permit.check()?;
                fs::remove_file(file.path()).map_err(cannot_keep)?;
            }
        }
        self.has_litter = false;
        Ok(())
    }
}
