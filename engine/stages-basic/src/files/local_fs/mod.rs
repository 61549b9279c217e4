//! The Local FS destination: its settings, and their StreamSets mapping.

mod destination;
mod encoder;
mod journal;
mod route;
mod state;

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use millrace_record::expression::Expression;
use millrace_record::format::WriteLayout;
use millrace_record::java::time_zone;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, PathTemplate, Role, SettingError, StageError, StageType};

use self::destination::{LocalFsDestination, Rolling};
use self::route::{FolderTemplate, Router};
use self::state::Naming;
use crate::formats::WriteFormat;

/// Leaves room in a file's name for the part that makes it unique.
const MAX_AFFIX_BYTES: usize = 90;

/// Writes records to files on the engine's host.
///
/// A file is named `_tmp_…` while it is open, and takes its final name once it is complete and checkpointed. After a
/// crash, open files are cut back to the last checkpoint, so each record is written exactly once.
#[derive(Form)]
pub struct LocalFs {
    /// The folder to write to. It can use the time, through `YYYY()`, `MM()`, `DD()`, `hh()` and `mm()`, and values
    /// of the record.
    #[setting(tab = "Files", default = "output/${YYYY()}-${MM()}-${DD()}")]
    directory: PathTemplate,
    /// Starts the name of each file.
    #[setting(default = "part")]
    prefix: String,
    /// The extension of each file. `auto` is `json`, `csv`, `txt` or `xml`, by the format.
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
            from.text("directory", "dirPathTemplate", "/tmp/out/${YYYY()}-${MM()}-${DD()}-${hh()}");
            if from.get_flag("dirPathTemplateInHeader", false) {
                from.unsupported("A destination folder in the record header", "dirPathTemplateInHeader");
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
            if from.get_text("compression", "NONE") != "NONE" {
                from.unsupported("Compressed output files", ["compression", "otherCompression"]);
            }
            if from.get_text("fileType", "") == "SEQUENCE_FILE" {
                from.unsupported("Hadoop sequence files", "fileType");
            }
        });
        WriteFormat::translate(from, &["configs.", "configs.dataGeneratorFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let options = self.format.options()?;
        let suffix = match (self.suffix.trim_start_matches('.'), &options.layout) {
            ("auto", WriteLayout::Delimited(_)) => "csv",
            ("auto", WriteLayout::Json(_)) => "json",
            ("auto", WriteLayout::Text(_)) => "txt",
            ("auto", WriteLayout::Xml(_)) => "xml",
            (suffix, _) => suffix,
        };
        let naming = Naming::new(affix("prefix", &self.prefix)?, context.epoch, affix("suffix", suffix)?);
        let router = Router {
            folder: FolderTemplate::new(self.directory.0, context),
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
        Ok(Logic::Destination(Box::new(LocalFsDestination::new(router, naming, rolling, options, context))))
    }
}

fn affix<'a>(field: &str, text: &'a str) -> Result<&'a str, SettingError> {
    if text.contains(['/', '\\', '\0']) || text.len() > MAX_AFFIX_BYTES {
        let message = format!("This is part of a file's name: keep it to {MAX_AFFIX_BYTES} bytes, with no slash.");
        return Err(SettingError::new(field, message));
    }
    Ok(text)
}

/// The path may be made from a record, so it goes into the detail.
fn cannot_write(path: &Path, cause: impl Display) -> StageError {
    let remedy = "Check that the disk has room, and that the engine's user may write there.";
    StageError::new("HADOOPFS_14", format!("A file cannot be written: {cause}. {remedy}")).with_detail(path.display())
}
