//! A file's bytes, or a stretch of them, unpacked as they are read.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::Crc;
use flate2::read::{DeflateDecoder, MultiGzDecoder};

use crate::files::disk::checksum;
use crate::formats::Content;

const HEAD_BYTES: u64 = 4096;
/// Any file may unpack to this much, however small it is.
const FREE_EXPANSION: u64 = 64 << 20;

/// The start of some content.
pub struct Head(pub Vec<u8>);

impl Head {
    pub fn of(content: impl Read) -> io::Result<Self> {
        let mut head = Vec::new();
        content.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self(head))
    }

    /// As it was when the file had this size.
    pub fn checksum(&self, size: u64) -> u32 {
        checksum(&self.0[..size.min(self.0.len() as u64) as usize])
    }
}

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Zstd,
    Deflate,
}

impl Codec {
    pub fn of_content(head: &Head) -> Option<Self> {
        match head.0[..] {
            [0x1F, 0x8B, ..] => Some(Codec::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Codec::Zstd),
            _ => None,
        }
    }

    pub fn of_name(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "gz" => Some(Codec::Gzip),
            "zst" => Some(Codec::Zstd),
            _ => None,
        }
    }

    fn decoder(self, packed: Stretch) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Codec::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Codec::Zstd => Box::new(zstd::Decoder::new(packed)?),
            Codec::Deflate => Box::new(DeflateDecoder::new(packed)),
        })
    }
}

/// Compares all that has come out of one file with all that was read of it, so that nesting hides nothing.
struct Meter {
    max_expansion: u64,
    stored: AtomicU64,
    unpacked: AtomicU64,
}

impl Meter {
    fn allow(&self, stored: u64, unpacked: u64) -> io::Result<()> {
        let limit = self.max_expansion;
        if unpacked <= FREE_EXPANSION.max(stored.saturating_mul(limit)) {
            return Ok(());
        }
        let message = format!("It unpacks to over {limit} times its size. If you trust it, raise Max expansion.");
        Err(io::Error::new(ErrorKind::FileTooLarge, message))
    }
}

/// A part of some content, with a position of its own. It cannot seek from its end.
#[derive(Clone)]
pub struct Stretch {
    whole: Arc<Mutex<dyn Content>>,
    meter: Arc<Meter>,
    is_stored: bool,
    start: u64,
    /// `None` if it runs to the end.
    length: Option<u64>,
    position: u64,
}

impl Stretch {
    pub fn of_file(file: impl Content, max_expansion: u64) -> Self {
        let meter = Arc::new(Meter { max_expansion, stored: 0.into(), unpacked: 0.into() });
        Self { whole: Arc::new(Mutex::new(file)), meter, is_stored: true, start: 0, length: None, position: 0 }
    }

    pub fn part(&self, start: u64, length: Option<u64>) -> Self {
        Self { start: self.start.saturating_add(start), length, position: 0, ..self.clone() }
    }

    /// `promise` is what an archive says will come out.
    pub fn unpacked(self, codec: Option<Codec>, promise: Option<Promise>) -> Self {
        let meter = self.meter.clone();
        let unpacked = Unpacked { packed: self, codec, promise, decoder: None, position: 0, crc: Crc::new() };
        Self { whole: Arc::new(Mutex::new(unpacked)), meter, is_stored: false, start: 0, length: None, position: 0 }
    }

    /// Refuses an archive that admits to being over the limit.
    pub fn allow(&self, stored: u64, unpacked: u64) -> io::Result<()> {
        self.meter.allow(stored, unpacked)
    }
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.length.map_or(u64::MAX, |length| length.saturating_sub(self.position));
        let wanted = left.min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let mut whole = self.whole.lock().unwrap_or_else(PoisonError::into_inner);
        whole.seek(SeekFrom::Start(self.start.saturating_add(self.position)))?;
        let length = whole.read(&mut buffer[..wanted])? as u64;
        if length == 0 && self.length.is_some() {
            return Err(io::Error::other("The archive is cut short. Copy it again."));
        }
        self.position += length;
        if self.is_stored {
            self.meter.stored.fetch_add(length, Relaxed);
        }
        Ok(length as usize)
    }
}

impl Seek for Stretch {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = target(self.position, to)?;
        Ok(self.position)
    }
}

fn target(position: u64, to: SeekFrom) -> io::Result<u64> {
    match to {
        SeekFrom::Start(target) => Ok(target),
        SeekFrom::Current(distance) => position.checked_add_signed(distance).ok_or(ErrorKind::InvalidInput.into()),
        SeekFrom::End(_) => Err(ErrorKind::Unsupported.into()),
    }
}

#[derive(Clone, Copy)]
pub struct Promise {
    pub size: u64,
    pub crc: u32,
}

struct Unpacked {
    packed: Stretch,
    codec: Option<Codec>,
    promise: Option<Promise>,
    decoder: Option<Box<dyn Read + Send>>,
    position: u64,
    crc: Crc,
}

impl Unpacked {
    fn restart(&mut self) {
        (self.decoder, self.position, self.crc) = (None, 0, Crc::new());
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let decoder = match (&mut self.decoder, self.codec) {
            (Some(decoder), _) => decoder,
            (unset, Some(codec)) => unset.insert(codec.decoder(self.packed.clone())?),
            (unset, None) => unset.insert(Box::new(self.packed.clone())),
        };
        // A decoder that has failed may go on as if it had ended.
        let length = decoder.read(buffer).map_err(damaged).inspect_err(|_| self.restart())?;
        self.position += length as u64;
        let meter = &self.packed.meter;
        meter.allow(meter.stored.load(Relaxed), meter.unpacked.fetch_add(length as u64, Relaxed))?;
        if let Some(Promise { size, crc }) = self.promise {
            self.crc.update(&buffer[..length]);
            let is_end = length == 0 && !buffer.is_empty();
            if self.position > size || (is_end && (self.position, self.crc.sum()) != (size, crc)) {
                return Err(damaged(io::Error::other("its size or checksum is wrong")));
            }
        }
        Ok(length)
    }
}

fn damaged(error: io::Error) -> io::Error {
    // An inner layer's message is already a sentence.
    if error.to_string().ends_with('.') {
        return error;
    }
    io::Error::other(format!("The compressed data is damaged: {error}."))
}

impl Seek for Unpacked {
    /// It has to be unpacked up to the place, from its start if the place is behind.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = target(self.position, to)?;
        if target < self.position {
            self.restart();
        }
        let distance = target - self.position;
        io::copy(&mut self.take(distance), &mut io::sink())?;
        Ok(self.position)
    }
}
