//! A file's content, unpacked if it is gzip.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use flate2::Crc;
use flate2::read::MultiGzDecoder;

const HEAD_BYTES: u64 = 4096;

pub enum Input {
    Plain(File),
    /// With the number of bytes unpacked so far.
    Gzip(Box<MultiGzDecoder<File>>, u64),
}

/// The start of a file.
pub struct Head(Vec<u8>);

impl Head {
    /// As it was when the file had this size.
    pub fn checksum(&self, size: u64) -> u32 {
        let mut crc = Crc::new();
        crc.update(&self.0[..size.min(self.0.len() as u64) as usize]);
        crc.sum()
    }
}

impl Input {
    pub fn new(mut file: File) -> io::Result<(Input, Head)> {
        let mut head = Vec::new();
        (&file).take(HEAD_BYTES).read_to_end(&mut head)?;
        file.rewind()?;
        let input = match head[..] {
            [0x1F, 0x8B, ..] => Input::Gzip(Box::new(MultiGzDecoder::new(file)), 0),
            _ => Input::Plain(file),
        };
        Ok((input, Head(head)))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Input::Plain(file) => file.read(buffer),
            Input::Gzip(decoder, position) => {
                let explain = |error: io::Error| io::Error::new(error.kind(), format!("The gzip is damaged: {error}."));
                decoder.read(buffer).map_err(explain).inspect(|&length| *position += length as u64)
            }
        }
    }
}

impl Seek for Input {
    /// Gzip has to be unpacked up to the place, from its start if the place is behind.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (decoder, position) = match self {
            Input::Plain(file) => return file.seek(to),
            Input::Gzip(decoder, position) => (decoder, position),
        };
        let target = match to {
            SeekFrom::Start(target) => target,
            SeekFrom::Current(distance) => position.checked_add_signed(distance).ok_or(ErrorKind::InvalidInput)?,
            SeekFrom::End(_) => return Err(ErrorKind::Unsupported.into()),
        };
        if target < *position {
            let mut file = decoder.get_ref().try_clone()?;
            file.rewind()?;
            (**decoder, *position) = (MultiGzDecoder::new(file), 0);
        }
        let distance = target - *position;
        io::copy(&mut self.take(distance), &mut io::sink())?;
        Ok(target)
    }
}
