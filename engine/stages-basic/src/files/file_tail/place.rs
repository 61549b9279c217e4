//! A place in a file that may be renamed, copied or cut short, and how to find it again.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use serde_with::As;

use super::family::{Family, Rank, Sibling};
use crate::files::disk::{Digits, Nanos, checksum, inode, modified};

/// How much of a file's start, and of what comes before the place, must be unchanged.
const PRINT_BYTES: u64 = 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Under which it was last seen.
    pub name: String,
    #[serde(with = "As::<Digits>")]
    pub inode: u64,
    /// Its modification time when it was started. Files that were last written later are newer.
    #[serde(with = "As::<Digits>")]
    pub since: Nanos,
    pub bytes: u64,
    /// The most that it has been seen to hold.
    pub size: u64,
    head: Print,
    before: Print,
    /// The rest of a line that was too long is being passed over.
    pub is_in_long_line: bool,
    /// The file has gone, and a newer one is awaited.
    pub is_lost: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Print {
    length: u64,
    checksum: u32,
}

impl Print {
    fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len() as u64, checksum: checksum(bytes) }
    }
}

/// Bytes from a place on, with some of those before it.
pub struct Block {
    bytes: Vec<u8>,
    start: usize,
    pub is_rest: bool,
}

impl Block {
    pub fn text(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

pub fn read_at(mut file: &File, start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` if it has been renamed since it was listed.
pub fn open(family: &Family, sibling: &Sibling) -> io::Result<Option<File>> {
    match File::open(family.folder.join(&sibling.name)) {
        Ok(file) => Ok((inode(&file.metadata()?) == inode(&sibling.metadata)).then_some(file)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

pub enum Search<'a> {
    Found(&'a Sibling, File),
    Gone,
    /// Files were renamed meanwhile.
    Unsure,
}

impl Place {
    /// `None` if the file has been renamed or emptied since it was listed.
    pub fn start(family: &Family, sibling: &Sibling) -> io::Result<Option<(Self, File)>> {
        let Some(file) = open(family, sibling)? else { return Ok(None) };
        let head = read_at(&file, 0, PRINT_BYTES)?;
        if matches!(head[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0x1F, 0x8B, ..]) {
            return Err(io::Error::other(format!("{} is UTF-16 or compressed, which needs Directory", sibling.name)));
        }
        let place = Self::within(sibling, &file, 0)?;
        Ok((place.head.length > 0).then_some((place, file)))
    }

    /// After this many bytes of the file as it is now.
    pub fn within(sibling: &Sibling, file: &File, bytes: u64) -> io::Result<Self> {
        let before = bytes.min(PRINT_BYTES);
        Ok(Self {
            name: sibling.name.clone(),
            inode: inode(&sibling.metadata),
            since: modified(&sibling.metadata),
            bytes,
            size: sibling.metadata.len(),
            head: Print::of(&read_at(file, 0, PRINT_BYTES)?),
            before: Print::of(&read_at(file, bytes - before, before)?),
            ..Self::default()
        })
    }

    /// In a file that has gone, and that was older than any which is left.
    pub fn lost(name: String) -> Self {
        Self { name, is_lost: true, ..Self::default() }
    }

    /// `None` if the file no longer holds what was read of it.
    pub fn read(&self, file: &File, length: usize) -> io::Result<Option<Block>> {
        let start = self.before.length as usize;
        let bytes = read_at(file, self.bytes.saturating_sub(self.before.length), (start + length) as u64)?;
        // The start is checked last, which also catches a truncation during the read.
        let is_same = bytes.get(..start).map(Print::of) == Some(self.before)
            && Print::of(&read_at(file, 0, self.head.length)?) == self.head;
        Ok(is_same.then(|| Block { is_rest: bytes.len() < start + length, bytes, start }))
    }

    pub fn advance(&mut self, block: &Block, length: usize) {
        let passed = &block.bytes[..block.start + length];
        self.bytes += length as u64;
        self.before = Print::of(&passed[passed.len().saturating_sub(PRINT_BYTES as usize)..]);
        if self.bytes == passed.len() as u64 && self.bytes > self.head.length {
            self.head = Print::of(&passed[..passed.len().min(PRINT_BYTES as usize)]);
        }
    }

    /// Finds the file under any name, or else a copy of it.
    pub fn find<'a>(&self, family: &Family, siblings: &'a [Sibling]) -> io::Result<Search<'a>> {
        let is_original = |sibling: &&Sibling| inode(&sibling.metadata) == self.inode;
        let may_be_copy = |sibling: &&Sibling| {
            let is_kin = sibling.rank.is_some() || sibling.name.starts_with(&family.name);
            sibling.name == self.name || (family.is_renamed() && is_kin && modified(&sibling.metadata) >= self.since)
        };
        for sibling in siblings.iter().filter(is_original).chain(siblings.iter().filter(may_be_copy)) {
            let Some(file) = open(family, sibling)? else { return Ok(Search::Unsure) };
            if self.read(&file, 0)?.is_some() {
                return Ok(Search::Found(sibling, file));
            }
        }
        Ok(Search::Gone)
    }

    /// The first newer file that has content. Until there is one, this one may still be written to.
    pub fn successor<'a>(&self, family: &Family, siblings: &'a [Sibling]) -> io::Result<Option<&'a Sibling>> {
        let own = siblings.iter().rfind(|sibling| !self.is_lost && inode(&sibling.metadata) == self.inode);
        let rank = if family.is_renamed() { own.and_then(|own| own.rank.clone()) } else { family.rank(&self.name) };
        for sibling in siblings.iter().filter(|sibling| sibling.rank.is_some() && sibling.metadata.len() > 0) {
            let is_newer = match &rank {
                Some(_) if own.is_none() && sibling.rank == rank => true,
                Some(_) => sibling.rank > rank,
                None if sibling.rank == Some(Rank::Active) => true,
                None => modified(&sibling.metadata) > self.since && !self.has_read_beyond(family, sibling)?,
            };
            if is_newer {
                return Ok(Some(sibling));
            }
        }
        Ok(None)
    }

    /// Whether it is a copy that was made before the last lines that were read.
    fn has_read_beyond(&self, family: &Family, sibling: &Sibling) -> io::Result<bool> {
        let Some(file) = open(family, sibling)?.filter(|_| sibling.metadata.len() < self.bytes) else {
            return Ok(false);
        };
        let (length, head) = (sibling.metadata.len(), read_at(&file, 0, self.head.length)?);
        Ok(length >= self.head.length && Print::of(&head) == self.head)
    }
}
