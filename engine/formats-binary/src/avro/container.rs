//! The frame of an Avro file: a header, and blocks of records that each end with the header's marker.

use std::collections::HashMap;
use std::io::{BufRead, Read};

use apache_avro::util::max_allocation_bytes;

use super::Schema;
use crate::bounds::{MIB, text};
use crate::cursor::{self, CUT_SHORT, put_long, put_sized};

pub const MAGIC: &[u8] = b"Obj\x01";
const MAX_BLOCK_BYTES: usize = 128 * MIB;
const MAX_HEADER_BYTES: u64 = 16 * MIB as u64;
/// Records of nulls take no bytes, so a block's size does not bound their number.
const MAX_BLOCK_RECORDS: usize = MAX_BLOCK_BYTES;

pub type Marker = [u8; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    None,
    Deflate,
    Snappy,
    Zstandard,
}

impl Codec {
    fn name(self) -> &'static str {
        match self {
            Self::None => "null",
            Self::Deflate => "deflate",
            Self::Snappy => "snappy",
            Self::Zstandard => "zstandard",
        }
    }

    fn library(self) -> apache_avro::Codec {
        match self {
            Self::None => apache_avro::Codec::Null,
            Self::Deflate => apache_avro::Codec::Deflate(Default::default()),
            Self::Snappy => apache_avro::Codec::Snappy,
            Self::Zstandard => apache_avro::Codec::Zstandard(Default::default()),
        }
    }
}

pub fn put_header(schema: &Schema, codec: Codec, marker: &Marker, output: &mut Vec<u8>) {
    output.extend(MAGIC);
    put_long(2, output);
    for part in ["avro.schema", &schema.text, "avro.codec", codec.name()] {
        put_sized(part.as_bytes(), output);
    }
    put_long(0, output);
    output.extend(marker);
}

/// Leaves `block` empty.
pub fn put_block(block: &mut Vec<u8>, count: i64, codec: Codec, marker: &Marker, output: &mut Vec<u8>) {
    codec.library().compress(block).expect("a bounded block can be compressed in memory");
    put_long(count, output);
    put_sized(block, output);
    output.extend(marker);
    block.clear();
}

/// The blocks of a file that is being read.
pub struct Blocks<R> {
    input: R,
    codec: Codec,
    marker: Marker,
    /// Roughly the bytes read so far.
    pub progress: u64,
}

impl<R: BufRead> Blocks<R> {
    pub fn open(mut input: R) -> Result<(Self, Schema), String> {
        if !cursor::array::<4>(&mut input).is_ok_and(|start| start == MAGIC) {
            return Err("it does not start as an Avro file does. Check the data format, or give the schema".to_owned());
        }
        let (mut header, mut entries) = ((&mut input).take(MAX_HEADER_BYTES), HashMap::new());
        while let count @ 1.. = cursor::item_count(&mut header)? {
            for _ in 0..count {
                let (key, value) = (read_sized(&mut header)?, read_sized(&mut header)?);
                if matches!(&key[..], b"avro.schema" | b"avro.codec") {
                    entries.insert(key, value);
                }
            }
        }
        let entry = |key: &str| entries.get(key.as_bytes()).map(|value| cursor::utf8(value)).transpose();
        let name = entry("avro.codec")?.unwrap_or("null");
        let codecs = [Codec::None, Codec::Deflate, Codec::Snappy, Codec::Zstandard];
        let codec = codecs.into_iter().find(|codec| codec.name() == name).ok_or_else(|| {
            format!("its codec, {name:.40}, is not supported. Have it written with deflate, snappy or zstandard")
        })?;
        let schema = Schema::parse_loosely(entry("avro.schema")?.ok_or("it has no schema")?)?;
        let marker = cursor::array(&mut input)?;
        Ok((Self { input, codec, marker, progress: 0 }, schema))
    }

    /// How many records the next block has, and its bytes as they are stored.
    pub fn next_packed(&mut self) -> Result<Option<(usize, Vec<u8>)>, String> {
        if self.input.fill_buf().map_err(text)?.is_empty() {
            return Ok(None);
        }
        let (count, block) = (cursor::size(&mut self.input)?, read_sized(&mut self.input)?);
        if cursor::array(&mut self.input)? != self.marker || count > MAX_BLOCK_RECORDS {
            return Err("a block is damaged".to_owned());
        }
        self.progress += (block.len() + size_of::<Marker>()) as u64;
        Ok(Some((count, block)))
    }

    pub fn unpack(&self, mut block: Vec<u8>) -> Result<Vec<u8>, String> {
        max_allocation_bytes(MAX_BLOCK_BYTES);
        self.codec.library().decompress(&mut block).map_err(|error| format!("a block cannot be unpacked: {error}"))?;
        Ok(block)
    }
}

fn read_sized(input: &mut impl Read) -> Result<Vec<u8>, String> {
    let (size, mut bytes) = (cursor::size(input)?, Vec::new());
    if size > MAX_BLOCK_BYTES {
        return Err(format!("a block is damaged, or larger than {} MiB", MAX_BLOCK_BYTES / MIB));
    }
    let length = input.take(size as u64).read_to_end(&mut bytes).map_err(text)?;
    if length == size { Ok(bytes) } else { Err(CUT_SHORT.to_owned()) }
}
