//! The File Tail origin: its settings, and their StreamSets mapping.

mod cut;
mod family;
mod origin;
mod place;
mod streamsets;
mod track;

use std::time::Duration;

use millrace_record::java::Regex;
use millrace_stage::ends::{ANY, End, Given, Place};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, Form, Json, Logic, ParseRaw, Role, SettingError, Settings, StageType, Upload,
};

use self::cut::{Cutter, Delivery, Ending};
use self::family::{TOKEN, Watch};
use self::origin::{FileTailOrigin, Following};
use super::disk::{AfterReading, Fate, own_offset};
use crate::formats::LineFormat;

/// Reads lines as they are added to files, and follows the files when they are rotated.
///
/// Rotated files are read first, oldest first. A line is read once it has its line end. Each record has the attributes
/// `file`, `filename`, `mtime`, `offset` and any `tag`. The second output has a record with `fileName`, `inode`, `time`
/// and `event` whenever a file is started, ended or lost.
#[derive(Debug, Form)]
pub struct FileTail {
    /// The files to follow, on the engine's host.
    #[setting(tab = "Files", required)]
    files: Vec<Tailed>,
    /// A regular expression for the whole first line of a record, without the spaces round it. The lines that do not
    /// match belong to the record before. If this is blank, each line is a record.
    #[setting(label = "Multi-line pattern", example = r"\d{4}-\d\d-\d\d .*")]
    first_line: String,
    /// The last multi-line record is read once its file has been unchanged for this long. With 0 it waits for the
    /// next record, or for the file to be rotated.
    #[setting(label = "Multi-line wait (ms)", default = 1000, advanced)]
    multiline_wait_millis: u32,
    /// Waits for the folders to appear instead of refusing to start.
    #[setting(advanced)]
    allow_late_directories: bool,
    /// How long to wait before looking for new lines.
    #[setting(label = "Polling interval (ms)", default = 500, min = 10, advanced)]
    poll_millis: u32,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
    /// What happens to a rotated file once all its records are safely stored. The active file is never touched.
    #[setting(tab = "After Reading", default = "keep")]
    after_reading: AfterReading,
    /// Where to move it.
    #[setting(required, example = "/var/log/done", when(after_reading = "archive"))]
    archive_directory: String,
    #[setting(flatten)]
    format: LineFormat,
}

#[derive(Debug, Form)]
struct Tailed {
    /// The file that is being written. `*`, `?` and `**` make it stand for several. If each period has a file of its
    /// own, write `{PATTERN}` for the part of the name that changes.
    #[setting(required, example = "/var/log/app.log")]
    path: String,
    /// What older files are called.
    #[setting(default = "reverse_counter")]
    naming: Naming,
    /// A regular expression for what `{PATTERN}` stands for. The files are read in the order of their names.
    #[setting(default = ".*", required, when(naming = "pattern"))]
    pattern: String,
    /// The name of the file to start with. If this is blank, it is the oldest.
    first_file: String,
    /// The `tag` attribute of its records.
    tag: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Naming {
    #[choice(label = "Counted back: app.log.1 is the newest")]
    ReverseCounter,
    #[choice(label = "By month: app.log.2024-03")]
    Month,
    #[choice(label = "By week: app.log.2024-09")]
    Week,
    #[choice(label = "By day: app.log.2024-03-01")]
    Day,
    #[choice(label = "By hour: app.log.2024-03-01-17")]
    Hour,
    #[choice(label = "By minute: app.log.2024-03-01-17-30")]
    Minute,
    #[choice(label = "Alphabetical: app.log.a is the oldest")]
    Alphabetical,
    #[choice(label = "Never renamed: app-{PATTERN}.log")]
    Pattern,
}

fn cutter(first_line: &str, format: LineFormat) -> Result<Cutter, SettingError> {
    let first_line = (!first_line.is_empty()).then(|| Regex::compile(first_line)).transpose();
    let first_line = first_line.map_err(|error| SettingError::new("first_line", error))?;
    Ok(Cutter::new(format.options(first_line.is_some())?, first_line))
}

impl StageType for FileTail {
    const ABOUT: About = About {
        stage_type: "file_tail",
        label: "File Tail",
        role: Role::Origin,
        library: "basic",
        icon: icondata_lu::LuScrollText,
        streamsets: &["com_streamsets_pipeline_stage_origin_logtail_FileTailDSource"],
    };

    const OUTPUTS: &'static [&'static str] = &["records", "files"];

    const EVENTS: &'static [&'static str] = &[track::START, track::END, track::ERROR];

    const PARSE_RAW: Option<ParseRaw> = Some(|raw, settings, context, output| {
        let Self { first_line, format, .. } = Self::from_settings(settings, context)?;
        let mut delivery = Delivery { source: raw.source, position: 0, output, batch_size: usize::MAX };
        cutter(&first_line, format)?.deliver(&raw.bytes, Ending::Closed, &mut delivery);
        Ok(())
    });

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep each stack trace with its error",
        settings: "files:\n  - path: logs/app.log\nfirst_line: E.*",
        input: "E1\n at x\nE2\n",
        outputs: &["{\"text\":\"E1\\n at x\"}\n{\"text\":\"E2\"}"],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        let offset = match upload {
            Upload::Own(offset) => own_offset(offset)?,
            Upload::StreamSets(offsets) => origin::Offset::inheriting(streamsets::read(&offsets)?),
        };
        Ok(millrace_stage::json!(offset))
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf.", "conf.dataFormatConfig."], |from| {
            from.table("files", "fileInfos", |row| {
                row.set("path", row.get_text("fileFullPath", "").replace("${PATTERN}", TOKEN));
                let namings = [
                    ("REVERSE_COUNTER", "reverse_counter"),
                    ("DATE_YYYY_MM", "month"),
                    ("DATE_YYYY_WW", "week"),
                    ("DATE_YYYY_MM_DD", "day"),
                    ("DATE_YYYY_MM_DD_HH", "hour"),
                    ("DATE_YYYY_MM_DD_HH_MM", "minute"),
                    ("ALPHABETICAL", "alphabetical"),
                    ("PATTERN", "pattern"),
                ];
                if row.choice("naming", "fileRollMode", "REVERSE_COUNTER", &namings) == "PATTERN" {
                    row.text("pattern", "patternForToken", ".*");
                }
                row.text("first_file", "firstFile", "");
                row.text("tag", "tag", "");
            });
            if LineFormat::translate(from) != "JSON" && from.has("multiLineMainPattern") {
                from.text("first_line", "multiLineMainPattern", "");
                from.set("multiline_wait_millis", 0);
            }
            from.flag("allow_late_directories", "allowLateDirectories", false);
            from.number("batch_size", "batchSize", 1000);
            AfterReading::translate(from);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let mut watches: Vec<Watch> = Vec::new();
        for (index, tailed) in self.files.into_iter().enumerate() {
            let within = |error: SettingError| error.within(&format!("files[{index}]"));
            let watch = Watch::new(tailed, context).map_err(within)?;
            if watches.iter().any(|other| other.family.key() == watch.family.key()) {
                return Err(within(
                    SettingError::new("path", "This is listed twice. Remove one.").with_code("TAIL_04"),
                ));
            }
            watches.push(watch);
        }
        let millis = |count: u32| Duration::from_millis(count.into());
        let following = Following {
            cutter: cutter(&self.first_line, self.format)?,
            multiline_wait: Some(millis(self.multiline_wait_millis)).filter(|wait| !wait.is_zero()),
            may_be_missing: self.allow_late_directories,
            poll: millis(self.poll_millis),
            batch_size: self.batch_size,
            fate: match self.after_reading {
                AfterReading::Keep => Fate::Keep,
                AfterReading::Archive => Fate::MoveTo(context.resolve(&self.archive_directory)),
                AfterReading::Delete => Fate::Delete,
            },
            context: context.clone(),
        };
        Ok(Logic::Origin(Box::new(FileTailOrigin::new(watches, following))))
    }

    fn ends(given: &Given) -> Vec<End> {
        let folder = |file: &Given| {
            let path = file.text("path").replace("{PATTERN}", ANY);
            Place::folder(&path[..path.rfind('/').map_or(0, |slash| slash + 1)]).read()
        };
        given.rows("files").iter().map(folder).collect()
    }
}
