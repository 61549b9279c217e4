//! The SFTP origin: its settings, and their StreamSets mapping.

mod connection;
mod files;
mod host_key;
mod session;
mod store;

use millrace_record::java::Regex;
use millrace_stage::ends::{Address, End, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, ParseRaw, Role, SettingError,
    Settings, StageType, Upload,
};
use millrace_stages_basic::formats::ReadFormat;

use self::connection::Sftp;
use self::session::Server;
use self::store::{Fate, Folder, Pattern};
use crate::reading::{self, Mark, Offset, Order, ReadingForm};

/// Reads the files in a folder of an SFTP server, and those that arrive later.
///
/// Each file must be complete when it appears: upload it under another name and rename it, or set a minimum age. After
/// a restart, reading goes on from the next record. A file is archived or deleted only once all its records are safely
/// stored. Each record has the attributes `file`, `filename`, `mtime`, `offset` and `remoteUri`.
#[derive(Form)]
pub struct SftpOrigin {
    #[setting(flatten, tab = "SFTP")]
    server: Connected<Sftp>,
    /// The folder to read, inside the one that the URL names.
    #[setting(tab = "Files", example = "incoming")]
    folder: String,
    /// Whether the URL's path starts at the user's home folder, and not at the server's root.
    #[setting(label = "Path starts at home", default = true, advanced)]
    from_home: bool,
    /// Which files to read, by name.
    #[setting(label = "File name pattern", default = "*", required, example = "*.csv")]
    pattern: String,
    /// How the pattern is written. It must match the whole name.
    #[setting(default = "glob", advanced)]
    pattern_syntax: Syntax,
    /// Also reads the folders inside it.
    subfolders: bool,
    /// Passes over the files that come before this one.
    #[setting(advanced)]
    first_file: String,
    #[setting(flatten)]
    reading: ReadingForm,
    /// What happens to a file once all its records are safely stored.
    #[setting(tab = "After Reading", default = "keep")]
    after_reading: AfterReading,
    /// Where on the server to move it. Without a slash at its start, this starts at the user's home folder.
    #[setting(required, example = "done", when(after_reading = "archive"))]
    archive_folder: String,
    /// Where on the server to move a file that could not be read to its end. If this is blank, it stays where it is.
    error_folder: String,
    #[setting(flatten)]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Syntax {
    Glob,
    #[choice(label = "Regular expression")]
    Regex,
}

#[derive(Debug, Clone, Copy, Choice)]
enum AfterReading {
    Keep,
    Archive,
    Delete,
}

impl StageType for SftpOrigin {
    const ABOUT: About = About {
        stage_type: "sftp_origin",
        label: "SFTP Reader",
        role: Role::Origin,
        library: "sftp",
        icon: icondata_lu::LuFolderLock,
        streamsets: &["com_streamsets_pipeline_stage_origin_remote_RemoteDownloadDSource"],
    };

    const EVENTS: &'static [&'static str] = reading::EVENTS;

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| store::CODES.of_bad_input().parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read CSV files, and then delete them",
        settings: "
url: sftp://files.example.com
user: loader
password: ${credential:get('', '', 'sftp')}
host_keys: SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU
folder: incoming
pattern: '*.csv'
after_reading: delete",
        input: "sku,note\n007,\"small, red\"\n",
        outputs: &[r#"{"sku":"007","note":"small, red"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Sftp>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        // Theirs is /PATH::TIME::POSITION.
        Offset::accept(upload, Order::Timestamp, |text| {
            let [position, time, path] = text.rsplitn(3, "::").collect::<Vec<_>>()[..] else { return None };
            Some((Mark { modified: time.parse().ok()?, name: path.trim_start_matches('/').to_owned() }, position))
        })
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf.remoteConfig.", "conf."], |from| {
            Sftp::translate(from);
            from.flag("from_home", "userDirIsRoot", true);
            from.text("pattern", "filePattern", "*");
            from.same_choice("pattern_syntax", "filePatternMode", "GLOB");
            from.flag("subfolders", "processSubDirectories", false);
            from.text("first_file", "initialFileToProcess", "");
            from.number("min_age_millis", "processingDelay", 0);
            from.number("batch_size", "basic.maxBatchSize", 1000);
            if from.get_text("dataFormat", "") != "WHOLE_FILE" {
                translate_fate(from);
            } else if from.get_text("postProcessing", "NONE") != "NONE" {
                // Data Collector takes the setting and leaves whole files alone, so an import deletes none either.
                from.harmless("Archiving or deleting whole files read over SFTP", "postProcessing");
            }
            if from.has("errorArchiveDir") {
                from.harmless("Copying an unreadable SFTP file to the engine", "errorArchiveDir");
            }
        });
        ReadingForm::translate_format(from, &["conf.", "conf.dataFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.server.0.login()?;
        let shown = store::join(&format!("/{}", login.path), &self.folder);
        let root = if self.from_home { store::join(".", &shown) } else { shown.clone() };
        let move_to = |field, folder: &str| match store::join(if folder.starts_with('/') { "/" } else { "." }, folder) {
            folder if folder == root => Err(SettingError::new(field, "This must differ from the folder that is read.")),
            folder => Ok(Fate::MoveTo(folder)),
        };
        let folder = Folder {
            pattern: self.compile_pattern().map_err(|error| error.with_code("REMOTE_DOWNLOAD_05"))?,
            read: match self.after_reading {
                AfterReading::Keep => Fate::Keep,
                AfterReading::Archive => move_to("archive_folder", &self.archive_folder)?,
                AfterReading::Delete => Fate::Delete,
            },
            unreadable: match self.error_folder.as_str() {
                "" => Fate::Keep,
                folder => move_to("error_folder", folder)?,
            },
            url: login.url.clone(),
            server: Server::new(login, context),
            root,
            shown,
            subfolders: self.subfolders,
            first_file: self.first_file.trim_start_matches('/').to_owned(),
        };
        self.reading.origin(folder, self.format.opener(context)?, context)
    }

    fn ends(given: &Given) -> Vec<End> {
        let Address { server, path } = Address::of(&given.text("url"), (22, 22));
        let start = Place::new(PlaceKind::Folder, "SFTP", [server]).within(&path).addressed();
        vec![start.within(&given.text("folder")).deep(given.flag("subfolders")).read()]
    }
}

impl SftpOrigin {
    fn compile_pattern(&self) -> Result<Pattern, SettingError> {
        match self.pattern_syntax {
            Syntax::Glob if self.pattern.contains('/') => {
                Err(SettingError::new("pattern", "The pattern is for a file's name. Put its folder in Folder."))
            }
            Syntax::Glob => reading::glob("pattern", &self.pattern).map(Pattern::Glob),
            Syntax::Regex => {
                Regex::compile(&self.pattern).map(Pattern::Regex).map_err(|error| SettingError::new("pattern", error))
            }
        }
    }
}

fn translate_fate(from: &mut Translation) {
    let fates = [("NONE", "keep"), ("ARCHIVE", "archive"), ("DELETE", "delete")];
    if from.choice("after_reading", "postProcessing", "NONE", &fates) == "ARCHIVE" && from.has("archiveDir") {
        let start = if from.get_flag("archiveDirUserDirIsRoot", true) { "." } else { "" };
        from.set("archive_folder", format!("{start}/{}", from.get_text("archiveDir", "").trim_start_matches('/')));
    }
}
