//! How a complete temporary file becomes a file with its final name.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read};
use std::path::{Path, PathBuf};

use millrace_formats_binary::parquet;
use serde::{Deserialize, Serialize};

use crate::files::TEMPORARY_PREFIX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// It only loses its `_tmp_`.
    #[default]
    Rename,
    /// It is a spool of rows, and is converted first.
    Parquet(parquet::Codec),
    /// It is a copy of a whole file. Its name holds the final one, after the first dot.
    Copy,
}

/// A file that has been given its final name.
pub struct Published {
    pub path: PathBuf,
    pub length: u64,
}

/// The name of a temporary file: `_tmp_NAME`, or `_tmp_~LENGTH~NAME` once it has been claimed for closing.
pub struct Temporary<'a> {
    pub name: &'a str,
    pub cut_at: Option<u64>,
}

impl<'a> Temporary<'a> {
    pub fn of(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_prefix(TEMPORARY_PREFIX)?;
        let claimed = || {
            let (length, name) = name.strip_prefix('~')?.split_once('~')?;
            Some(Self { name, cut_at: Some(length.parse().ok()?) })
        };
        claimed().or(Some(Self { name, cut_at: None }))
    }

    pub fn claimed_name(name: &str, length: u64) -> String {
        format!("{TEMPORARY_PREFIX}~{length}~{name}")
    }
}

impl Finish {
    /// Whether a crash came after the file's conversion, and left only the renaming.
    pub fn is_converted(self, temporary: &Path) -> io::Result<bool> {
        let mut start = Vec::new();
        if matches!(self, Finish::Parquet(_)) {
            File::open(temporary)?.take(parquet::MAGIC.len() as u64).read_to_end(&mut start)?;
        }
        Ok(start == parquet::MAGIC)
    }

    /// After a crash at any step, there is still either the temporary file or the final one, and never both.
    pub fn publish(self, temporary: &Path, run: &str) -> io::Result<Published> {
        if let Finish::Parquet(codec) = self
            && !self.is_converted(temporary)?
        {
            // A draft that a crash leaves is overwritten when its spool is converted again.
            let draft = temporary.with_file_name(format!("{TEMPORARY_PREFIX}{run}.draft"));
            let file = File::create(&draft)?;
            parquet::convert(BufReader::new(File::open(temporary)?), BufWriter::new(&file), codec)?;
            file.sync_data()?;
            fs::rename(draft, temporary)?;
        }
        let path = self.final_path(temporary).ok_or(ErrorKind::InvalidFilename)?;
        let length = temporary.metadata()?.len();
        fs::rename(temporary, &path).map(|()| Published { path, length })
    }

    fn final_path(self, temporary: &Path) -> Option<PathBuf> {
        let name = Temporary::of(temporary)?.name;
        Some(temporary.with_file_name(if self == Finish::Copy { name.split_once('.')?.1 } else { name }))
    }
}
