//! The Directory origin: its settings, and their StreamSets mapping.

mod events;
mod folder;
mod inherit;
pub(crate) mod input;
mod known;
mod offset;
mod origin;
pub(crate) mod package;
mod streamsets;
mod tidy;

use std::time::Duration;

use millrace_record::java::Regex;
use millrace_stage::ends::{End, Given, Place};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, Form, Json, Logic, ParseRaw, Role, SettingError, Settings, StageType, Upload, json,
};

use self::folder::{Folder, Pattern};
use self::offset::Offset;
use self::origin::{DirectoryOrigin, Reading};
use self::package::Unpacking;
use self::tidy::Tidy;
use super::disk::{AfterReading, Fate, own_offset};
use crate::formats::{BadInputCodes, ReadFormat};

/// Reads the files in a folder, and those that arrive later.
///
/// Each file must be complete when it appears: write it under another name and rename it, or set a minimum age.
/// Gzip, Zstandard, zip and tar are unpacked as they are read. A file that cannot be read becomes an error record, and
/// is never deleted. Each record has the attributes `file`, `filename`, `mtime`, `offset` and `baseDir`, and one from
/// an archive also has `filePathInsideArchive` and `fileNameInsideArchive`.
#[derive(Debug, Form)]
pub struct Directory {
    /// The folder to read, on the engine's host.
    #[setting(tab = "Files", required, example = "/data/incoming")]
    directory: String,
    /// Which files to read, by name.
    #[setting(label = "File name pattern", default = "*", required, example = "*.csv")]
    pattern: String,
    /// How the pattern is written. It must match the whole name.
    #[setting(default = "glob", advanced)]
    pattern_syntax: Syntax,
    /// By name, a file is read only if its name sorts after the last one read. By time, every file that arrives or
    /// changes is read, oldest first.
    #[setting(label = "Read order", default = "timestamp")]
    order: Order,
    /// Also reads the folders inside it.
    subfolders: bool,
    /// Which files to read in a zip or tar archive, by their path there. `**/` stands for any folders.
    #[setting(label = "Files in archives", default = "**", required, example = "**/*.csv", advanced)]
    archive_pattern: String,
    /// A compressed file is refused once it has unpacked to this many times its size, and to over 64 MiB.
    #[setting(default = 500, min = 1, advanced)]
    max_expansion: u64,
    /// Passes over the files that come before this one.
    #[setting(advanced)]
    first_file: String,
    /// Passes over files named `_tmp_…`, which Local FS is still writing.
    #[setting(default = true, advanced)]
    skip_temporary_files: bool,
    /// Waits for the folder to appear instead of refusing to start.
    #[setting(advanced)]
    allow_late_directory: bool,
    /// How long a file must stay unchanged before it is read.
    #[setting(label = "Minimum file age (ms)", default = 0, advanced)]
    min_age_millis: u32,
    /// How long to wait before looking for new files.
    #[setting(label = "Polling interval (seconds)", default = 1, min = 1, advanced)]
    poll_seconds: u32,
    /// The most records in a batch. The engine reads over 1,000 only for a destination that gains by it.
    #[setting(default = 10_000, min = 1, advanced)]
    batch_size: usize,
    /// What happens to a file once all its records are safely stored.
    #[setting(tab = "After Reading", default = "keep")]
    after_reading: AfterReading,
    /// Where to move it.
    #[setting(required, example = "/data/done", when(after_reading = "archive"))]
    archive_directory: String,
    /// How long a file stays there before it is deleted, as is any other there that matches the pattern. 0 is for ever.
    #[setting(label = "Archive retention (minutes)", default = 0, when(after_reading = "archive"))]
    retention_minutes: u32,
    /// Where to move a file that could not be read to its end. If this is blank, it stays where it is.
    error_directory: String,
    #[setting(flatten)]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Syntax {
    Glob,
    #[choice(label = "Regular expression")]
    Regex,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Order {
    #[choice(label = "By time")]
    Timestamp,
    #[choice(label = "By name")]
    Lexicographical,
}

impl StageType for Directory {
    const ABOUT: About = About {
        stage_type: "directory",
        label: "Directory",
        role: Role::Origin,
        library: "basic",
        icon: icondata_lu::LuFolderOpen,
        streamsets: &["com_streamsets_pipeline_stage_origin_spooldir_SpoolDirDSource"],
    };

    const EVENTS: &'static [&'static str] = &[events::NEW_FILE, events::FINISHED_FILE, events::NO_MORE_DATA];

    const PARSE_RAW: Option<ParseRaw> = Some(|raw, settings, context, output| {
        BadInputCodes::OfFiles { too_long: origin::TOO_LONG, unreadable: origin::UNREADABLE }
            .parse(raw, settings, context, output)
    });

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Read CSV files that have a header",
            settings: "directory: incoming",
            input: "sku,note\n007,\"small, red\"\n",
            outputs: &[r#"{"sku":"007","note":"small, red"}"#],
        },
        Example {
            title: "Read a spreadsheet's export, with a title, semicolons and spaces",
            settings: "directory: incoming",
            input: "Stock in week 9\nsku; price\n007; 2,50\n",
            outputs: &[r#"{"sku":"007","price":"2,50"}"#],
        },
    ];

    fn accept_offset(settings: &Settings, upload: Upload) -> Result<Json, String> {
        let offset = match upload {
            Upload::Own(offset) => own_offset(offset)?,
            Upload::StreamSets(offsets) => {
                Offset { inherited: streamsets::read(settings, &offsets)?, ..Offset::default() }
            }
        };
        match offset.name_outside_folder() {
            Some(name) => Err(format!("It names {name}, which is outside the folder that is read.")),
            None => Ok(json!(offset)),
        }
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            from.text("directory", "spoolDir", "");
            let folder = from.get_text("spoolDir", "");
            if folder.contains('*') && !folder.contains("${") {
                from.unsupported("A wildcard in the folder of Directory", "spoolDir");
            }
            from.text("pattern", "filePattern", "");
            from.same_choice("pattern_syntax", "pathMatcherMode", "GLOB");
            if from.same_choice("order", "useLastModified", "LEXICOGRAPHICAL") == "TIMESTAMP" {
                from.flag("subfolders", "processSubdirectories", false);
            }
            if from.get_flag("useEventReader", false) {
                from.unsupported("Finding files through file system events", "useEventReader");
            }
            from.text("first_file", "initialFileToProcess", "");
            from.flag("skip_temporary_files", "ignoreTmpFiles", false);
            from.flag("allow_late_directory", "allowLateDirectory", false);
            from.number("min_age_millis", "fileProcessingDelay", 0);
            from.number("poll_seconds", "spoolingPeriod", 5);
            from.number("batch_size", "batchSize", 1000);
            if AfterReading::translate(from) {
                from.number("retention_minutes", "retentionTimeMins", 0);
            }
            from.text("error_directory", "errorArchiveDir", "");
        });
        from.under(&["conf.dataFormatConfig.", "dataFormatConfig.", "conf."], |from| {
            if from.get_text(["compression", "fileCompression"], "NONE").contains("ARCHIVE") {
                from.text("archive_pattern", "filePatternInArchive", "*");
            }
        });
        ReadFormat::translate(from, &["conf.", "conf.dataFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let root = context.resolve(&self.directory);
        let move_to = |field: &str, folder: &str| match context.resolve(folder) {
            folder if folder == root => Err(SettingError::new(field, "This must differ from the folder that is read.")),
            folder => Ok(Fate::MoveTo(folder)),
        };
        let tidy = Tidy {
            read: match self.after_reading {
                AfterReading::Keep => Fate::Keep,
                AfterReading::Archive => move_to("archive_directory", &self.archive_directory)?,
                AfterReading::Delete => Fate::Delete,
            },
            unreadable: match self.error_directory.as_str() {
                "" => Fate::Keep,
                folder => move_to("error_directory", folder)?,
            },
            retention: (self.retention_minutes > 0).then(|| Duration::from_mins(self.retention_minutes.into())),
            next_purge: None,
        };
        let folder = Folder {
            pattern: self.compile_pattern()?,
            excluded: tidy.folders().map(ToOwned::to_owned).collect(),
            root,
            bounds: context.bounds.clone(),
            order: self.order,
            subfolders: self.subfolders,
            first_file: self.first_file,
            skip_temporary_files: self.skip_temporary_files,
            may_be_missing: self.allow_late_directory,
            min_age: Duration::from_millis(self.min_age_millis.into()),
            keeps_files: tidy.read == Fate::Keep,
        };
        let members = globset::GlobBuilder::new(&self.archive_pattern).literal_separator(true).build();
        let members = members.map_err(|error| SettingError::new("archive_pattern", error))?.compile_matcher();
        let opener = self.format.opener(context)?;
        let unpacking = Unpacking { is_on: !opener.takes_archives_whole(), members, max_expansion: self.max_expansion };
        let poll = Duration::from_secs(self.poll_seconds.into());
        let reading = Reading { opener, unpacking, batch_size: self.batch_size, poll };
        Ok(Logic::Origin(Box::new(DirectoryOrigin::new(folder, tidy, reading, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Place::folder(&given.text("directory")).deep(given.flag("subfolders")).read()]
    }
}

impl Directory {
    fn compile_pattern(&self) -> Result<Pattern, SettingError> {
        let invalid = |message: String| SettingError::new("pattern", message).with_code("SPOOLDIR_16");
        let pattern = match self.pattern_syntax {
            Syntax::Glob if self.pattern.contains('/') => {
                return Err(invalid("The pattern is for a file's name. Put its folder in Directory.".to_owned()));
            }
            Syntax::Glob => {
                let glob = globset::Glob::new(&self.pattern).map_err(|error| invalid(error.to_string()))?;
                Pattern::Glob(glob.compile_matcher())
            }
            Syntax::Regex => Pattern::Regex(Regex::compile(&self.pattern).map_err(|error| invalid(error.to_string()))?),
        };
        let first = self.first_file.rsplit('/').next().unwrap_or_default();
        if !first.is_empty() && !pattern.matches(first) {
            let message = format!("`{first}` does not match the file name pattern. Change one of them.");
            return Err(SettingError::new("first_file", message).with_code("SPOOLDIR_18"));
        }
        Ok(pattern)
    }
}
