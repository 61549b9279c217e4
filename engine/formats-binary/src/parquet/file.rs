//! Gives the library a file's bytes, but refuses what would make it run out of memory or stack.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::MAGIC;
use crate::Content;
use crate::bounds::{MIB, check_depth, text};
use crate::cursor;

/// Of a page, packed or not, and of the footer.
const MAX_PART_BYTES: usize = 256 * MIB;
const MAX_FIELDS: u64 = 50_000;
/// In Thrift's compact form: the next field, which is an `i32`, and the next, which is a list.
const NEXT_I32: u8 = 0x15;
const NEXT_LIST: u8 = 0x19;
const CHILD_COUNT_FIELD: i64 = 5;

#[derive(Clone)]
pub struct Stored {
    content: Arc<Mutex<Box<dyn Content>>>,
    length: u64,
    position: u64,
}

impl Stored {
    pub fn open(mut content: Box<dyn Content>) -> Result<Self, String> {
        let length = content.seek(SeekFrom::End(0)).map_err(text)?;
        let stored = Self { content: Arc::new(Mutex::new(content)), length, position: 0 };
        if !cursor::array(&mut stored.at(0)).is_ok_and(|start| start == *MAGIC) {
            return Err("it does not start as a Parquet file does. Check the data format".to_owned());
        }
        let mut tail = stored.at(length.saturating_sub(8));
        let footer_length = u32::from_le_bytes(cursor::array(&mut tail)?);
        let footer = length.checked_sub(8 + u64::from(footer_length));
        let footer = footer.filter(|_| cursor::array(&mut tail).is_ok_and(|end| end == *MAGIC));
        check_nesting(&mut stored.at(footer.ok_or("it has no footer, so it is cut short or still being written")?))?;
        Ok(stored)
    }

    fn at(&self, position: u64) -> BufReader<Self> {
        BufReader::new(Self { position, ..self.clone() })
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut content = self.content.lock().unwrap_or_else(PoisonError::into_inner);
        content.seek(SeekFrom::Start(self.position))?;
        content.read(buffer).inspect(|&length| self.position += length as u64)
    }
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Stored {
    type T = BufReader<Self>;

    /// This is how each page's header is read. It starts with the page's type, and then its size when unpacked.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let mut input = self.at(start);
        if let [NEXT_I32, _, NEXT_I32, size @ ..] = input.fill_buf()?
            && start + 8 < self.length
        {
            check_size(cursor::size(&mut &*size).map_err(ParquetError::General)?)?;
        }
        Ok(input)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        check_size(length)?;
        if start.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF(cursor::CUT_SHORT.to_owned()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

fn check_size(bytes: usize) -> Result<(), ParquetError> {
    if bytes > MAX_PART_BYTES {
        return Err(ParquetError::General(format!("a page is damaged, or larger than {} MiB", MAX_PART_BYTES / MIB)));
    }
    Ok(())
}

/// The library recurses through the schema with no limit. The footer lists it first, each group before its children.
fn check_nesting(footer: &mut impl Read) -> Result<(), String> {
    let ([version], _, [schema, list]) = (cursor::array(footer)?, cursor::long(footer)?, cursor::array(footer)?);
    let count = if list >> 4 == 15 { cursor::unsigned(footer)? } else { u64::from(list >> 4) };
    if (version, schema) != (NEXT_I32, NEXT_LIST) || count > MAX_FIELDS {
        return Err(format!("its footer is damaged, or lists more than {MAX_FIELDS} fields"));
    }
    let mut awaited: Vec<i64> = Vec::new();
    for _ in 0..count {
        while awaited.pop_if(|children| *children <= 0).is_some() {}
        if let Some(siblings) = awaited.last_mut() {
            *siblings -= 1;
        }
        let children = child_count(footer, 0)?;
        if children > count.cast_signed() {
            return Err("its footer is damaged".to_owned());
        }
        awaited.push(children);
        check_depth(awaited.len())?;
    }
    Ok(())
}

/// Passes over one Thrift struct.
fn child_count(input: &mut impl Read, depth: usize) -> Result<i64, String> {
    check_depth(depth)?;
    let (mut field, mut children) = (0_i64, 0);
    while let [tag @ 1..=u8::MAX] = cursor::array(input)? {
        field = if tag >> 4 == 0 { cursor::long(input)? } else { field.wrapping_add((tag >> 4).into()) };
        match tag & 15 {
            1 | 2 => {}
            3 => drop(cursor::array::<1>(input)?),
            4..=6 if field == CHILD_COUNT_FIELD => children = cursor::int(input)?.into(),
            4..=6 => drop(cursor::long(input)?),
            8 => {
                let length = cursor::unsigned(input)?;
                io::copy(&mut input.take(length), &mut io::sink()).map_err(text)?;
            }
            12 => drop(child_count(input, depth + 1)?),
            _ => return Err("its footer is damaged".to_owned()),
        }
    }
    Ok(children)
}
