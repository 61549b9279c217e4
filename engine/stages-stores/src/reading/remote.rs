//! A file of a store as something to read and seek in. Nothing is left open at the store while the pipeline is busy.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{Fault, Stamp, Store};

/// Fetched at the start and after a leap. While reading goes straight on, each block is four times the last.
const FIRST_BLOCK: u64 = 512 << 10;
const LARGEST_BLOCK: u64 = 8 << 20;

/// Each clone has a position of its own.
#[derive(Clone)]
pub struct Remote {
    store: Arc<dyn Store>,
    file: Arc<Stamp>,
    /// To a parser, a failed read looks like damage to the file. This tells what it really was.
    fault: Arc<OnceLock<Fault>>,
    position: u64,
    block_start: u64,
    block: Bytes,
}

impl Remote {
    pub fn new(store: Arc<dyn Store>, file: Stamp) -> Self {
        Self { store, file: Arc::new(file), fault: Arc::default(), position: 0, block_start: 0, block: Bytes::new() }
    }

    /// Nothing that was read since this last passed can be trusted if it fails.
    pub fn check(&self) -> Result<(), Fault> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn fetch(&mut self) -> Result<(), Fault> {
        self.check()?;
        let last = self.block.len() as u64;
        let wanted = if self.position == self.block_start + last { 4 * last } else { 0 };
        let end = self.file.size.min(self.position + wanted.clamp(FIRST_BLOCK, LARGEST_BLOCK));
        let block = self.store.fetch(&self.file, self.position..end)?;
        if block.len() as u64 != end - self.position {
            return Err(Fault::Changed);
        }
        (self.block_start, self.block) = (self.position, block);
        Ok(())
    }
}

impl Read for Remote {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.file.size {
            return Ok(0);
        }
        if !(self.block_start..self.block_start + self.block.len() as u64).contains(&self.position)
            && let Err(fault) = self.fetch()
        {
            self.fault.get_or_init(|| fault);
            return Err(io::Error::other("The file cannot be fetched."));
        }
        let length = (&self.block[(self.position - self.block_start) as usize..]).read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Remote {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(target) => Some(target),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.file.size.checked_add_signed(distance),
        };
        self.position = target.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
