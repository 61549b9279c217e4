//! The File and Amazon S3 origins.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, json};
use serde::{Deserialize, Serialize};

use crate::backend::spark::{Files, Listed};
use crate::fault::{Cause, Fault, Result};
use crate::plan::Relation;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage};
use crate::stages::location::{Format, FormatForm, Location, located_form};
use crate::stream::Stream;

/// The most files that one batch names to Spark.
const MAX_FILES: usize = 50_000;

located_form!(FilesOrigin, Reading);

/// Reads files of CSV, JSON or Parquet.
///
/// It is the cluster that reads them, and not the engine. Folders named `COLUMN=VALUE` give columns. Names that start
/// with `.` or `_` are passed over.
#[derive(Form)]
struct Reading {
    /// With `*` and `?`, for the names of the files.
    #[setting(default = "*", required)]
    pattern: String,
    /// Each batch reads only the files that were last changed after those of the batch before.
    incremental: bool,
    /// The oldest go first. 0 is as many as can be, which is 50,000.
    #[setting(label = "Files in a batch", when(incremental = true), default = 0, max = 50_000)]
    max_files: usize,
    #[setting(flatten)]
    format: FormatForm,
    /// For CSV: whether a value may hold a line break, which keeps a large file from being read in parts.
    #[setting(default = true, advanced, when(format = "csv"))]
    values_span_lines: bool,
    /// For JSON: whether each file is one array or object. Sail reads only lines.
    #[setting(advanced, when(format = "json"))]
    is_one_document: bool,
    /// The columns and their types. Blank finds them out, which for CSV and JSON reads the files once more. Give them for
    /// an incremental origin, or each batch has those of its own files.
    #[setting(label = "Columns", example = "id BIGINT, placed TIMESTAMP, total DECIMAL(10, 2)")]
    schema: String,
    /// What becomes of a row that does not fit the columns. On Sail, it always fails the run. On Spark, a header that
    /// differs then does too.
    #[setting(default = "fail", when(format = ["csv", "json"]))]
    bad_rows: BadRows,
}

#[derive(Clone, Copy, Choice)]
enum BadRows {
    #[choice(label = "Fail the run")]
    Fail,
    #[choice(label = "Keep it, with nulls")]
    Null,
    #[choice(label = "Leave it out")]
    Drop,
}

/// Several files can have the same time, and more of them may yet come.
#[derive(Default, Serialize, Deserialize)]
struct Offset {
    modified_micros: i64,
    files: Vec<String>,
}

impl<L: Location> SqlStage for FilesOrigin<L> {
    const ABOUT: About = L::ORIGIN;
    const BLAMED: &'static str = "path";

    fn translate(from: &mut Translation) {
        from.under(&["configBean.", "configBean.dataFormatConfig.", "configBean.schemaConfigBean."], |from| {
            L::translate(from);
            FormatForm::translate(from);
            from.text("pattern", "fileNamePattern", "*");
            from.set("incremental", !from.get_flag("skipOffsetTracking", false) && !from.get_flag("noReload", false));
            from.number("max_files", "batchNumFileLimit", 0);
            from.set("values_span_lines", false);
            from.flag("is_one_document", "multiLineJson", false);
            from.choice(
                "bad_rows",
                "parseErrorMode",
                "PERMISSIVE",
                &[("PERMISSIVE", "null"), ("DROPMALFORMED", "drop"), ("FAILFAST", "fail")],
            );
            match from.get_text("schemaMode", "INFER").as_str() {
                "INFER" => {}
                _ => from.text("schema", "customSchemaString", ""),
            }
            if from.get_text("postProcessType", "NONE") != "NONE" {
                from.unsupported("Archiving or deleting the files that Transformer has read", "postProcessType");
            }
            if from.has("fileNameExcludePattern") {
                from.unsupported("A pattern of files for Transformer to leave out", "fileNameExcludePattern");
            }
        });
    }

    fn plan(&self, _: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (files, reading) = (self.0.files(planner.context)?, &self.1);
        let none =
            || Fault::at("path", format!("{files} has no file like {}.", reading.pattern)).caused_by(Cause::NoFiles);
        let rows = match reading.pattern == "*" && !reading.incremental {
            true => Some(reading.open(&files, &[""], planner)?),
            false => reading.read_listed(&files, planner)?,
        };
        // Sail takes a path that leads nowhere for one with no columns.
        let rows = planner.describe(rows.ok_or_else(none)?)?;
        if rows.columns.is_empty() { Err(none()) } else { Ok(rows.relation.into()) }
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![L::place(given).deep(true).read()]
    }
}

impl Reading {
    fn read_listed(&self, files: &Files, planner: &mut Planner) -> Result<Option<Relation>> {
        let saved = planner.offset().filter(|_| self.incremental).map(Offset::deserialize).transpose();
        let saved =
            saved.map_err(|_| Fault::at("incremental", "The saved offset is not one of files. Reset the origin."))?;
        let Offset { modified_micros, files: mut seen } = saved.unwrap_or_default();
        let listed =
            planner.spark().list(files, &self.pattern, modified_micros, (MAX_FILES + seen.len() + 1) as u64)?;
        let (old, mut new): (Vec<_>, Vec<_>) = listed
            .into_iter()
            .filter(is_data)
            .partition(|file| file.modified_micros == modified_micros && seen.contains(&file.name));
        if !self.incremental && new.len() > MAX_FILES {
            return Err(Fault::at(
                "pattern",
                "Over 50,000 files match. Read the whole folder, or read it incrementally.",
            ));
        }
        new.truncate(if self.max_files == 0 { MAX_FILES } else { self.max_files });
        let Some(latest) = new.last().map(|file| file.modified_micros) else {
            // Other origins may have news, and then this one's columns are needed.
            let known = old.last().map(|file| self.open(files, &[&file.name], planner)).transpose()?;
            planner.advance(None);
            return Ok(known.map(|rows| rows.filter("FALSE")));
        };
        if self.incremental {
            seen.retain(|_| latest == modified_micros);
            seen.extend(new.iter().filter(|file| file.modified_micros == latest).map(|file| file.name.clone()));
            planner.advance(Some(json!(Offset { modified_micros: latest, files: seen })));
        }
        self.open(files, &new.iter().map(|file| file.name.as_str()).collect::<Vec<_>>(), planner).map(Some)
    }

    fn open(&self, files: &Files, names: &[&str], planner: &mut Planner) -> Result<Relation> {
        let mode = match self.bad_rows {
            BadRows::Fail => "FAILFAST",
            BadRows::Null => "PERMISSIVE",
            BadRows::Drop => "DROPMALFORMED",
        };
        let own = match self.format.format {
            Format::Csv => vec![
                ("mode", mode.to_owned()),
                ("inferSchema", "true".to_owned()),
                // Otherwise a file whose header differs would be read by position.
                ("enforceSchema", (!matches!(self.bad_rows, BadRows::Fail)).to_string()),
                ("multiLine", self.values_span_lines.to_string()),
            ],
            Format::Json => vec![("mode", mode.to_owned()), ("multiLine", self.is_one_document.to_string())],
            Format::Parquet => Vec::new(),
        };
        let mut files = files.clone();
        files.options.extend(
            self.format.options().into_iter().chain(own.into_iter().map(|(name, value)| (name.to_owned(), value))),
        );
        planner.spark().read(&files, names, self.format.name(), &self.schema)
    }
}

/// Whether Spark would read it as part of the folder.
fn is_data(Listed { name, .. }: &Listed) -> bool {
    let mut parts = name.split('/');
    parts.next_back().is_some_and(|file| !file.starts_with(['.', '_'])) && parts.all(|folder| folder.contains('='))
}
