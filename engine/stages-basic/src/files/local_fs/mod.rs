//! The Local FS destination: its settings, and their StreamSets mapping.

pub(crate) mod compression;
pub(crate) mod copier;
mod destination;
mod encoder;
mod finish;
mod journal;
mod route;
mod state;

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use millrace_formats_binary::WriteLayout;
use millrace_record::expression::Expression;
use millrace_record::java::time_zone;
use millrace_stage::ends::{ANY, End, Given, Place};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, PathTemplate, Role, SettingError, StageError, StageType};

use self::compression::Compression;
use self::copier::{Copier, CopyForm};
use self::destination::{Content, LocalFsDestination, Rolling};
use self::finish::Finish;
use self::route::{FolderTemplate, Router};
use self::state::Naming;
use crate::formats::{Maker, WriteFormat, translate_codec};

/// Leaves room in a file's name for the part that makes it unique.
const MAX_AFFIX_BYTES: usize = 90;
const FILE_CLOSED: &str = "file-closed";
const WHOLE_FILE_PROCESSED: &str = "wholeFileProcessed";

/// Writes records to files on the engine's host.
///
/// A file is named `_tmp_…` while it is open, and takes its final name once it is complete and checkpointed. After a
/// crash, open files are cut back to the last checkpoint, so each record is written exactly once.
///
/// The event `file-closed` has a file's `filepath`, `filename` and `length`. With the Whole file format, each record's
/// file is copied, and the event is `wholeFileProcessed`.
#[derive(Form)]
pub struct LocalFs {
    /// Writes each record to the folder in its `targetDirectory` header attribute.
    #[setting(tab = "Files", label = "Directory in header", advanced)]
    directory_in_header: bool,
    /// The folder to write to. It can use the time, through `YYYY()`, `MM()`, `DD()`, `hh()` and `mm()`, and values
    /// of the record.
    #[setting(default = "output/${YYYY()}-${MM()}-${DD()}", when(directory_in_header = false))]
    directory: PathTemplate,
    /// Starts the name of each file. `auto` is `part`, or nothing for whole files.
    #[setting(default = "auto")]
    prefix: String,
    /// The extension of each file. `auto` is the usual one for the format.
    #[setting(default = "auto")]
    suffix: String,
    /// The date that picks a record's folder. If this is blank, it is the time of writing.
    #[setting(advanced, example = "${record:value('/created')}")]
    time_basis: Option<Expression>,
    /// The zone of the time in a folder's name. If this is blank, it is the pipeline's.
    #[setting(advanced, example = "Europe/Berlin")]
    time_zone: String,
    /// A record is late if its folder's period ended longer ago than this. If this is blank, none is.
    #[setting(label = "Late after (seconds)", advanced)]
    late_after_seconds: Option<u32>,
    /// The folder for late records. If this is blank, they are errors.
    #[setting(advanced, example = "late/${YYYY()}-${MM()}-${DD()}")]
    late_directory: Option<PathTemplate>,
    /// Closes a file when it has this many records. 0 is no limit.
    #[setting(tab = "Closing Files", default = 0)]
    max_records: u64,
    /// Closes a file when it reaches this size. 0 is no limit.
    #[setting(label = "Max file size (MiB)", default = 0)]
    max_mebibytes: u64,
    /// Closes a file when nothing has been written to it for this long. -1 is never.
    #[setting(label = "Idle timeout (seconds)", default = 60, min = -1)]
    idle_seconds: i32,
    /// A record that has this header attribute starts a new file.
    #[setting(advanced, example = "roll")]
    roll_attribute: String,
    /// When records go to more folders than this, the file that has been idle longest is closed.
    #[setting(default = 500, min = 1, max = 10_000, advanced)]
    max_open_files: usize,
    #[setting(flatten)]
    format: WriteFormat,
    /// Compresses each file as a whole, and adds `.gz` or `.zst` to its name.
    #[setting(default = "none", when(format = ["delimited", "json", "text", "xml", "sdc_json", "binary"]))]
    compression: Compression,
    #[setting(flatten, when(format = "whole_file"))]
    copy: CopyForm,
}

impl StageType for LocalFs {
    const ABOUT: About = About {
        stage_type: "local_fs",
        label: "Local FS",
        role: Role::Destination,
        library: "basic",
        icon: icondata_lu::LuHardDriveDownload,
        streamsets: &["com_streamsets_pipeline_stage_destination_localfilesystem_LocalFileSystemDTarget"],
    };

    const EVENTS: &'static [&'static str] = &[FILE_CLOSED, WHOLE_FILE_PROCESSED];

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Write JSON Lines to a folder for each city",
            settings: "directory: output/${record:value('/city')}",
            input: r#"{"city":"Oslo","fare":14.0}"#,
            outputs: &["{\"city\":\"Oslo\",\"fare\":14.0}\n"],
        },
        Example {
            title: "Write CSV with a header",
            settings: "format: delimited",
            input: r#"{"sku":"007","note":"small, red"}"#,
            outputs: &["sku,note\r\n007,\"small, red\"\r\n"],
        },
    ];

    fn translate(from: &mut Translation) {
        from.under(&["configs."], |from| {
            if !from.flag("directory_in_header", "dirPathTemplateInHeader", false) {
                from.text("directory", "dirPathTemplate", "/tmp/out/${YYYY()}-${MM()}-${DD()}-${hh()}");
            }
            from.text("prefix", "uniquePrefix", "sdc-${sdc:id()}");
            from.text("suffix", "fileNameSuffix", "");
            from.text("time_zone", "timeZoneID", "UTC");
            if from.has("timeDriver") && from.get_text("timeDriver", "").replace(' ', "") != "${time:now()}" {
                from.text("time_basis", "timeDriver", "");
                from.number("late_after_seconds", "lateRecordsLimit", 3600);
                if from.get_text("lateRecordsAction", "") == "SEND_TO_LATE_RECORDS_FILE" {
                    from.text("late_directory", "lateRecordsDirPathTemplate", "/tmp/late/${YYYY()}-${MM()}-${DD()}");
                }
            }
            from.number("max_records", "maxRecordsPerFile", 0);
            from.number("max_mebibytes", "maxFileSize", 0);
            from.number("idle_seconds", "idleTimeout", 3600);
            if from.get_flag("rollIfHeader", false) {
                from.text("roll_attribute", "rollHeaderName", "roll");
            }
            match from.get_text("dataFormat", "").as_str() {
                "WHOLE_FILE" => from.under(&["configs.dataGeneratorFormatConfig."], CopyForm::translate),
                "AVRO" | "PARQUET" if from.get_text("compression", "NONE") != "NONE" => {
                    from.unsupported("Compressing Avro or Parquet files as a whole", "compression");
                }
                _ if from.get_text("compression", "") == "OTHER"
                    && from.get_text("otherCompression", "").ends_with(".ZStandardCodec") =>
                {
                    from.set("compression", "zstd");
                }
                _ => translate_codec(from, "compression", "compression", &[("NONE", "none"), ("GZIP", "gzip")]),
            }
            if from.get_text("fileType", "") == "SEQUENCE_FILE" {
                from.unsupported("Hadoop sequence files", "fileType");
            }
        });
        WriteFormat::translate(from, &["configs.", "configs.dataGeneratorFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let suffix = if self.suffix == "auto" { self.format.extension() } else { self.suffix.trim_start_matches('.') };
        let suffix = self.compression.extend(affix("suffix", suffix)?);
        let maker = self.format.maker(context)?;
        let finish = match &maker {
            Maker::Binary(options) => match options.layout {
                WriteLayout::Parquet(_, codec) => Finish::Parquet(codec),
                WriteLayout::WholeFile => Finish::Copy,
                _ => Finish::Rename,
            },
            Maker::Text(_) => Finish::Rename,
        };
        let prefix = Some(affix("prefix", &self.prefix)?).filter(|prefix| *prefix != "auto");
        let (naming, copier) = match finish {
            Finish::Copy => (Naming::new("", context.epoch, ""), Some(Copier::new(self.copy, prefix.unwrap_or("")))),
            _ => (Naming::new(prefix.unwrap_or("part"), context.epoch, &suffix), None),
        };
        let content = Content { maker, compression: self.compression, finish, copier };
        let router = Router {
            folder: (!self.directory_in_header).then(|| FolderTemplate::new(self.directory.0, context)),
            late_folder: self.late_directory.map(|template| FolderTemplate::new(template.0, context)),
            time_basis: self.time_basis,
            late_after_millis: self.late_after_seconds.map(|seconds| i64::from(seconds) * 1000),
            zone: match self.time_zone.as_str() {
                "" => context.environment.time_zone.clone(),
                id => time_zone(id).map_err(|error| SettingError::new("time_zone", error))?,
            },
        };
        let limit = |most: u64| if most == 0 { u64::MAX } else { most };
        let rolling = Rolling {
            max_records: limit(self.max_records),
            max_bytes: limit(self.max_mebibytes.saturating_mul(1024 * 1024)),
            idle: u64::try_from(self.idle_seconds).ok().map(Duration::from_secs),
            attribute: Some(self.roll_attribute).filter(|name| !name.is_empty()),
            max_open_files: self.max_open_files,
        };
        Ok(Logic::Destination(Box::new(LocalFsDestination::new(router, naming, rolling, content, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        let folder = if given.flag("directory_in_header") { ANY.to_owned() } else { given.text("directory") };
        let folders = [folder, given.text("late_directory")].into_iter().filter(|folder| !folder.is_empty());
        folders.map(|folder| Place::folder(&folder).written()).collect()
    }
}

fn affix<'a>(field: &str, text: &'a str) -> Result<&'a str, SettingError> {
    if text.contains(['/', '\\', '\0']) || text.starts_with('~') || text.len() > MAX_AFFIX_BYTES {
        let rules = format!("{MAX_AFFIX_BYTES} bytes, with no slash and no ~ at its start");
        let message = format!("This is part of a file's name: keep it to {rules}.");
        return Err(SettingError::new(field, message));
    }
    Ok(text)
}

/// The path may be made from a record, so it goes into the detail.
fn cannot_write(path: &Path, cause: impl Display) -> StageError {
    let remedy = "Check that the disk has room, and that the engine's user may write there.";
    StageError::new("HADOOPFS_14", format!("A file cannot be written: {cause}. {remedy}")).with_detail(path.display())
}

/// For a temporary file that this run has made.
fn cannot_go_on(path: &Path, error: io::Error) -> StageError {
    if error.kind() != ErrorKind::NotFound {
        return cannot_write(path, error);
    }
    let message = "An open file has gone: another engine has taken the job over, or something else has moved it. \
                   Leave files named _tmp_… alone.";
    StageError::new(StageError::TAKEN_OVER, message).with_detail(path.display())
}
