//! Listing, reading and writing files, all of which the cluster does.

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Spark;
use super::proto::{self, Command, DataSource, Read, WriteOperation};
use crate::backend::{Backend, Row, temporary_name};
use crate::dialect::Dialect;
use crate::fault::{Cause, Fault, Result};
use crate::plan::{Operation, Relation};

/// The format whose rows are files.
const LISTING: &str = "binaryFile";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'=');
/// The rows that Sail hands to one file at a time, and the files that it writes, by default.
const SAIL_BATCH_ROWS: u64 = 8192;
const SAIL_FILES: u32 = 4;

pub type Options = BTreeMap<String, String>;

/// A folder, and how to get at it.
#[derive(Clone)]
pub struct Files {
    /// Such as `file://` or `s3a://bucket`.
    pub store: String,
    /// From the root of the store, with a slash before it and none after.
    pub path: String,
    pub options: Options,
}

pub struct Listed {
    /// Within the folder. Blank if the path is that of this file.
    pub name: String,
    pub modified_micros: i64,
}

pub struct Save {
    pub files: Files,
    pub format: &'static str,
    pub mode: SaveMode,
    pub partition_by: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, millrace_stage::Choice)]
pub enum SaveMode {
    #[choice(label = "Append: add files")]
    Append,
    #[choice(label = "Overwrite the folder")]
    Overwrite,
    #[choice(label = "Overwrite the partitions that get rows")]
    OverwritePartitions,
    #[choice(label = "Fail if the folder has files")]
    Create,
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.store, self.path.replace(char::is_control, " "))
    }
}

impl fmt::Display for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if matches!(self.mode, SaveMode::Append | SaveMode::Create) { "Added to" } else { "Written over" };
        write!(f, "{verb} {}, as {}", self.files, self.format)
    }
}

impl Spark {
    /// Oldest first.
    pub fn list(&mut self, files: &Files, pattern: &str, since_micros: i64, most: u64) -> Result<Vec<Listed>> {
        let mut options = files.options.clone();
        options.insert("pathGlobFilter".to_owned(), pattern.to_owned());
        let all = self.read(&Files { options, ..files.clone() }, &[""], LISTING, "")?.sql();
        // Sail lists a large file once for each part in which it would read it.
        let rows = self.rows(&format!(
            "SELECT DISTINCT * FROM (SELECT path, UNIX_MICROS(modificationTime) AS modified FROM ({all}) AS f) AS f \
             WHERE modified >= {since_micros} ORDER BY modified, path LIMIT {most}"
        ))?;
        // Spark gives a URL, and Sail a path from the root of the store.
        let listed = |row: Row| {
            let [Some(url), Some(modified)] = <[_; 2]>::try_from(row).ok()? else { return None };
            let path = url.strip_prefix(&files.store).or_else(|| url.strip_prefix("file:")).unwrap_or(&url);
            let name = path.trim_start_matches('/').strip_prefix(files.path.trim_start_matches('/'))?;
            Some(Listed { name: name.trim_start_matches('/').to_owned(), modified_micros: modified.parse().ok()? })
        };
        let unknown =
            || Fault::at("", format!("Spark lists a file that is not in {files}. Write the path as Spark does."));
        rows.into_iter().map(listed).collect::<Option<_>>().ok_or_else(unknown)
    }

    /// These files of the folder. A blank name is all of it.
    pub fn read(&mut self, files: &Files, names: &[&str], format: &str, schema: &str) -> Result<Relation> {
        let (is_sail, mut options) = (self.is_sail()?, files.options.clone());
        if names.iter().any(|name| name.contains('/')) {
            if is_sail {
                return Err(Fault::at(
                    "",
                    "Sail reads the columns of a partitioned folder only with all its files. Read it whole.",
                ));
            }
            options.insert("basePath".to_owned(), url_of(files, "", is_sail, false));
        }
        if is_sail && ["csv", "json"].contains(&format) {
            // It would find the columns from the first rows alone, and leave out those that come later.
            options.insert("schemaInferMaxRecords".to_owned(), i64::MAX.to_string());
        }
        self.read_from.extend((format != LISTING).then(|| files.clone()));
        let source = DataSource {
            format: Some(format.to_owned()),
            schema: Some(schema.trim().to_owned()).filter(|schema| !schema.is_empty()),
            options: understood(options, is_sail)?,
            paths: names.iter().map(|name| url_of(files, name, is_sail, true)).collect(),
        };
        let name = temporary_name(Dialect::Spark);
        self.create_view(&name, proto::Relation { read: Some(Read { source: Some(source) }), ..Default::default() })?;
        let name = format!("{name} /* {} */", files.to_string().replace('*', " "));
        Ok(Relation::new(Dialect::Spark, Operation::Table { name, filter: None, is_passing: true }))
    }

    /// Refuses what this server cannot do, and what would cost an origin its files.
    pub fn check(&mut self, save: &Save) -> Result<()> {
        let is_sail = self.is_sail()?;
        if is_sail && save.mode == SaveMode::OverwritePartitions {
            return Err(Fault::at(
                "mode",
                "Sail would overwrite the other partitions too. Use Spark, or another mode.",
            ));
        }
        let Save { files, mode, .. } = save;
        let is_one_letter = |name| files.options.get(name).is_none_or(|value: &String| value.len() == 1);
        if !is_one_letter("quote") || !is_one_letter("escape") || is_sail && !is_one_letter("sep") {
            return Err(Fault::at(
                "delimiter",
                "The quote and the escape are one ASCII character each, as is Sail's delimiter.",
            ));
        }
        let within = self
            .read_from
            .iter()
            .find(|read| read.store == files.store && read.path.starts_with(&format!("{}/", files.path)));
        if let Some(read) = within.filter(|_| *mode == SaveMode::Overwrite) {
            return Err(Fault::at("path", format!("To overwrite it would delete {read}, which the pipeline reads.")));
        }
        understood(files.options.clone(), is_sail)?;
        match (*mode == SaveMode::Create).then(|| self.list(files, "*", 0, 1)) {
            Some(Ok(listed)) if !listed.is_empty() => Err(Fault::at("path", format!("{files} has files already."))),
            Some(Err(fault)) if fault.cause != Cause::NoFiles => Err(fault),
            _ => Ok(()),
        }
    }

    /// `rows` have been kept, and there are `count` of them.
    pub fn save(&mut self, rows: &Relation, count: u64, save: &Save) -> Result<()> {
        let (is_sail, mut options) = (self.is_sail()?, save.files.options.clone());
        let mode = match save.mode {
            SaveMode::Append if count == 0 => return Ok(()),
            SaveMode::Append | SaveMode::Create => proto::SAVE_APPEND,
            SaveMode::Overwrite | SaveMode::OverwritePartitions => proto::SAVE_OVERWRITE,
        };
        if !is_sail {
            let which = if save.mode == SaveMode::OverwritePartitions { "dynamic" } else { "static" };
            options.insert("partitionOverwriteMode".to_owned(), which.to_owned());
        }
        // A checkpoint has kept its partitions and their order.
        let query = if is_sail { self.laid_out_by_sail(rows, count)? } else { rows.sql() };
        let write = WriteOperation {
            input: Some(proto::Relation::sql(&query)),
            source: Some(save.format.to_owned()),
            path: Some(url_of(&save.files, "", is_sail, false)),
            mode,
            partitioning_columns: save.partition_by.clone(),
            options,
        };
        self.client.execute(Command { write: Some(write), ..Command::default() }.into()).map(drop)
    }

    /// Sail deals batches out to its files whatever the partitions, and leaves out a sort that has no limit.
    fn laid_out_by_sail(&mut self, rows: &Relation, count: u64) -> Result<String> {
        let is_sorted = !rows.layout.order.is_empty() && count > 0;
        let files = rows.layout.partitions.unwrap_or(if is_sorted { 1 } else { SAIL_FILES });
        let batch_rows = rows.layout.partitions.map_or(SAIL_BATCH_ROWS, |files| count / u64::from(files));
        self.execute(&format!("SET datafusion.execution.minimum_parallel_output_files={files}"))?;
        self.execute(&format!("SET datafusion.execution.batch_size={}", batch_rows.clamp(1, SAIL_BATCH_ROWS)))?;
        Ok(if is_sorted { rows.first_rows_sql(count) } else { rows.sql() })
    }
}

/// Sail takes a URL. Spark takes a path, and in one that it reads, some letters would make a pattern.
fn url_of(files: &Files, name: &str, is_sail: bool, is_read: bool) -> String {
    let path = if name.is_empty() { files.path.clone() } else { format!("{}/{name}", files.path) };
    let path = match is_sail {
        true => utf8_percent_encode(&path, IN_PATH).to_string(),
        false if is_read => r"\*?[]{}".chars().fold(path, |path, letter| path.replace(letter, &format!("\\{letter}"))),
        false => path,
    };
    format!("{}{}", files.store, if path.is_empty() { "/" } else { &path })
}

fn understood(options: Options, is_sail: bool) -> Result<Options> {
    if is_sail && options.keys().any(|name| name.starts_with("fs.s3a.")) {
        let message = "Sail reaches S3 only as its own AWS_ variables say. Use the cluster's credentials and endpoint.";
        return Err(Fault::at("credentials", message));
    }
    Ok(options)
}
