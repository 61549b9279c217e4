//! The formats in which all of an input is one record: its bytes, or a reference to its file.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use millrace_record::format::Damage;
use millrace_record::{FieldPath, Header, Map, Record, RecordError, Source, Value};

use crate::bounds::{MAX_RECORD_BYTES, MIB, text};
use crate::reader::{Item, bad};

pub const FILE_REF: &str = "fileRef";
pub const FILE_INFO: &str = "fileInfo";

pub(crate) fn read_bytes(content: impl Read, max_bytes: usize, source: Arc<Source>) -> Result<Item, String> {
    let mut bytes = Vec::new();
    content.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(text)?;
    let is_too_long = bytes.len() > max_bytes;
    let record = Record::with_header(Value::ByteArray(bytes), Header::new(source, 0));
    if is_too_long {
        let message = format!("The data is longer than {max_bytes} bytes. Raise Max data size.");
        // The record holds only the start, so the input must not count as read.
        return Ok(bad(record, Damage::Unreadable, "BINARY_PARSER_00", message));
    }
    Ok(Ok(record))
}

pub(crate) fn write_bytes(record: &Record, field: &FieldPath, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
    let found = match record.get(field) {
        Some(Value::ByteArray(own)) => {
            bytes.extend_from_slice(own);
            return Ok(());
        }
        None => "missing".to_owned(),
        Some(Value::Null(_)) => "null".to_owned(),
        Some(other) => format!("a {}", other.value_type()),
    };
    Err(RecordError::new("BINARY_GENERATOR_00", format!("{field} must be a BYTE_ARRAY, but is {found}.")))
}

pub(crate) fn refer_to(path: Option<&Path>, source: Arc<Source>) -> Result<Record, String> {
    let path = std::path::absolute(path.ok_or("it is not a file of its own. Choose Binary instead")?).map_err(text)?;
    let metadata = path.metadata().map_err(text)?;
    let millis = |time: io::Result<SystemTime>| Some(Timestamp::try_from(time.ok()?).ok()?.as_millisecond());
    let mut info = Map::from_iter([
        ("filename", path.file_name().unwrap_or_default().to_string_lossy().as_ref().into()),
        ("file", path.to_string_lossy().as_ref().into()),
        ("size", Value::Long(metadata.len().cast_signed())),
        ("lastModifiedTime", millis(metadata.modified()).into()),
        ("lastAccessTime", millis(metadata.accessed()).into()),
        ("creationTime", millis(metadata.created().or(metadata.modified())).into()),
        ("isRegularFile", metadata.is_file().into()),
        ("isDirectory", metadata.is_dir().into()),
        ("isSymbolicLink", path.is_symlink().into()),
    ]);
    info.insert("permissions", permissions(&metadata).into());
    let fields = Map::from_iter([(FILE_REF, Value::FileRef(path.into())), (FILE_INFO, info.into())]);
    Ok(Record::with_header(fields.into(), Header::new(source, 0)))
}

#[cfg(unix)]
fn permissions(metadata: &Metadata) -> Option<String> {
    let mode = std::os::unix::fs::MetadataExt::mode(metadata);
    Some("rwxrwxrwx".char_indices().map(|(at, letter)| if mode & (0o400 >> at) == 0 { '-' } else { letter }).collect())
}

#[cfg(not(unix))]
fn permissions(_: &Metadata) -> Option<String> {
    None
}

/// Opens the file that a whole file record stands for.
pub fn open(record: &Record) -> Result<File, RecordError> {
    let Some(Value::FileRef(path)) = record.value.as_map().and_then(|fields| fields.get(FILE_REF)) else {
        let message = "The record has no file in /fileRef. Its origin must read the Whole file format too.";
        return Err(RecordError::new("WHOLE_FILE_GENERATOR_ERROR_0", message));
    };
    File::open(path).map_err(unreadable)
}

pub(crate) fn write_file(record: &Record, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
    if open(record)?.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(bytes).map_err(unreadable)? > MAX_RECORD_BYTES {
        return Err(unreadable(format!("a field cannot take more than {} MiB of it", MAX_RECORD_BYTES / MIB)));
    }
    Ok(())
}

pub fn unreadable(cause: impl ToString) -> RecordError {
    RecordError::new("WHOLE_FILE_GENERATOR_ERROR_1", format!("The record's file cannot be read: {}.", text(cause)))
}
