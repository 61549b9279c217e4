//! Compresses a file in pieces. Each is a whole gzip member or zstd frame, so the file may be cut after any of them.

use std::io::Write;

use flate2::write::GzEncoder;
use millrace_stage::Choice;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Compression {
    None,
    Gzip,
    #[choice(label = "Zstandard")]
    Zstd,
}

impl Compression {
    /// Adds the usual extension to a file's own, unless that has it.
    pub fn extend(self, suffix: &str) -> String {
        let own = match self {
            Self::None => return suffix.to_owned(),
            Self::Gzip => "gz",
            Self::Zstd => "zst",
        };
        match suffix.rsplit('.').next() {
            Some("") => format!("{suffix}{own}"),
            Some(last) if last == own => suffix.to_owned(),
            _ => format!("{suffix}.{own}"),
        }
    }

    pub fn pack(self, bytes: Vec<u8>) -> Vec<u8> {
        let packed = match self {
            Self::Gzip if !bytes.is_empty() => {
                let mut member = GzEncoder::new(Vec::new(), flate2::Compression::default());
                member.write_all(&bytes).and_then(|()| member.finish())
            }
            Self::Zstd if !bytes.is_empty() => zstd::bulk::compress(&bytes, zstd::DEFAULT_COMPRESSION_LEVEL),
            _ => Ok(bytes),
        };
        packed.expect("writing to memory does not fail")
    }
}
