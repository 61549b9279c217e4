//! Takes turns between the logs that are followed, and keeps their offset.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use serde::{Deserialize, Serialize};

use super::cut::{Cutter, has_room};
use super::family::{Family, Rank, Watch};
use super::place::{Place, Search};
use super::streamsets::Inherited;
use super::track::{Progress, Track, UNREADABLE};
use crate::files::disk::{Fate, inode};

/// The longest that a run's first read waits for a multi-line record.
const FIRST_WAIT: Duration = Duration::from_secs(1);

pub struct Following {
    pub cutter: Cutter,
    pub multiline_wait: Option<Duration>,
    pub may_be_missing: bool,
    pub poll: Duration,
    pub batch_size: usize,
    pub fate: Fate,
    pub context: Context,
}

/// Each place is listed under its family's key.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    files: BTreeMap<String, Place>,
    /// Waiting for the commit after which they can be moved or deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    finished: Vec<(String, Place)>,
    /// Data Collector's places, until their logs are found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inherited: Vec<Inherited>,
}

impl Offset {
    pub fn inheriting(inherited: Vec<Inherited>) -> Self {
        Self { inherited, ..Self::default() }
    }

    fn from_json(json: &Json) -> Result<Self, StageError> {
        let damaged = |error| format!("The saved offset cannot be understood: {error}. Reset the origin.");
        Self::deserialize(json).map_err(|error| StageError::new("TAIL_10", damaged(error)))
    }
}

pub struct FileTailOrigin {
    watches: Vec<Watch>,
    how: Following,
    offset: Offset,
    tracks: BTreeMap<String, Track>,
    last_scan: Option<Instant>,
    /// Which track comes next, so that a busy log does not starve the others.
    turn: usize,
    has_read: bool,
}

impl Origin for FileTailOrigin {
    fn check(&self) -> Result<(), SettingError> {
        if self.how.cutter.is_utf16() {
            return Err(SettingError::new("charset", "UTF-16 cannot be followed by lines. Read it with Directory."));
        }
        let bounds = &self.how.context.bounds;
        if let Fate::MoveTo(archive) = &self.how.fate {
            bounds.check_setting("archive_directory", archive)?;
        }
        for (index, watch) in self.watches.iter().enumerate() {
            bounds.check_setting(&format!("files[{index}].path"), &watch.root)?;
            let problem = match watch.root.join(".").read_dir() {
                Ok(_) => continue,
                Err(error) if error.kind() != ErrorKind::NotFound => format!("cannot be read: {error}"),
                Err(_) if self.how.may_be_missing => continue,
                Err(_) => "does not exist. Create it, correct the path, or allow late directories".to_owned(),
            };
            let message = format!("The folder {} {problem}.", watch.root.display());
            return Err(SettingError::new(format!("files[{index}].path"), message).with_code("TAIL_02"));
        }
        Ok(())
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.offset = offset.map(Offset::from_json).transpose()?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        output.lanes.resize_with(2, Vec::new);
        if self.last_scan.is_none_or(|scan| scan.elapsed() >= self.how.poll) {
            self.scan()?;
        }
        let supply = self.take_turns(output)?;
        // A preview reads only once, and must see the last record of a file that has just been written.
        match (std::mem::replace(&mut self.has_read, true), supply) {
            (false, Supply::MoreAfter(wait)) if wait <= FIRST_WAIT => {
                std::thread::sleep(wait);
                self.take_turns(output)
            }
            (_, Supply::MoreAfter(wait)) => Ok(Supply::MoreAfter(wait.min(self.how.poll))),
            _ => Ok(supply),
        }
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let committed = Offset::from_json(offset)?.finished;
        if self.last_scan.is_none() {
            self.scan()?;
        }
        for (key, place) in &committed {
            self.tracks.get(key).map_or(Ok(()), |track| self.put_away(&track.family, place))?;
        }
        self.offset.finished.retain(|finished| !committed.contains(finished));
        Ok(())
    }
}

impl FileTailOrigin {
    pub fn new(watches: Vec<Watch>, how: Following) -> Self {
        let (offset, tracks) = Default::default();
        Self { watches, how, offset, tracks, last_scan: None, turn: 0, has_read: false }
    }

    fn scan(&mut self) -> Result<(), StageError> {
        let archive = if let Fate::MoveTo(folder) = &self.how.fate { Some(folder.as_path()) } else { None };
        self.tracks.retain(|_, track| track.place.is_some());
        let remembered = || self.offset.files.keys().chain(self.offset.inherited.iter().map(|one| &one.log));
        let families: Vec<_> = self.watches.iter().flat_map(|watch| watch.families(remembered(), archive)).collect();
        for family in &families {
            if self.inherit(family, &families).map_err(|error| unreadable(family, &error))? {
                let key = family.key();
                let place = self.offset.files.get(&key);
                self.tracks.entry(key).or_insert_with(|| Track::new(family.clone(), place.cloned()));
            }
        }
        for Inherited { log, .. } in self.offset.inherited.iter().filter(|_| self.last_scan.is_none()) {
            self.how.context.log.warn(format_args!("Data Collector's offset names {log}, which is not followed now."));
        }
        self.last_scan = Some(Instant::now());
        Ok(())
    }

    /// Takes over Data Collector's place in the family, if it had one, and tells whether reading may start.
    fn inherit(&mut self, family: &Family, families: &[Family]) -> io::Result<bool> {
        let Some(at) = Inherited::position(&self.offset.inherited, family, families) else { return Ok(true) };
        let Some(siblings) = family.siblings()? else { return Ok(false) };
        let found = self.offset.inherited[at].find(family, &siblings)?;
        let Inherited { name, bytes, .. } = self.offset.inherited.remove(at);
        if let (None, Some(bytes)) = (&found, bytes) {
            let loss = format!("{name}, of which Data Collector had read {bytes} bytes, is gone with the rest of it.");
            self.how.context.log.warn(format_args!("{loss} The files that are left are read from their start."));
        }
        self.offset.files.insert(family.key(), found.unwrap_or_else(|| Place::lost(name)));
        Ok(true)
    }

    /// Goes round until the batch is full, or every track has had nothing to give.
    fn take_turns(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let mut tracks: Vec<_> = self.tracks.iter_mut().collect();
        let (count, mut supply) = (tracks.len(), Supply::Idle(self.how.poll));
        tracks.rotate_left(self.turn % count.max(1));
        self.turn = self.turn.wrapping_add(1);
        for (key, track) in tracks {
            loop {
                if !has_room(output, self.how.batch_size) || self.how.context.stop.is_cancelled() {
                    return Ok(Supply::More);
                }
                let progress = track.step(&self.how, output).map_err(|error| unreadable(&track.family, &error))?;
                match &track.place {
                    Some(place) => self.offset.files.insert(key.clone(), place.clone()),
                    None => self.offset.files.remove(key),
                };
                match progress {
                    Progress::Finished(end) if self.how.fate != Fate::Keep => {
                        self.offset.finished.push((key.clone(), end))
                    }
                    Progress::Finished(_) | Progress::Moved => {}
                    Progress::Waiting(wait) => break supply = Supply::MoreAfter(wait),
                    Progress::Dry => break,
                }
            }
        }
        Ok(supply)
    }

    /// Can be repeated: it leaves alone a file that has gone, or has more than was read.
    fn put_away(&self, family: &Family, end: &Place) -> Result<(), StageError> {
        let siblings = family.siblings().map_err(|error| unreadable(family, &error))?.unwrap_or_default();
        let Search::Found(file, _) = end.find(family, &siblings).map_err(|error| unreadable(family, &error))? else {
            return Ok(());
        };
        // Once it has gone, its inode can be given to a newer file with the same lines.
        let is_current = self.offset.files.values().any(|place| place.inode == end.inode);
        let is_same = (inode(&file.metadata), file.metadata.len()) == (end.inode, end.bytes);
        if is_same && !is_current && file.rank != Some(Rank::Active) {
            self.how.fate.apply(&family.folder.join(&file.name), &file.name, UNREADABLE, &self.how.context.bounds)?;
        }
        Ok(())
    }
}

fn unreadable(family: &Family, error: &io::Error) -> StageError {
    StageError::new(
        UNREADABLE,
        format!("{} cannot be followed: {error}. Check its path and permissions.", family.key()),
    )
}
