//! Reading the files of another host in order, whichever kind of [`Store`] holds them.

mod events;
mod file;
mod listing;
mod offset;
mod origin;
mod remote;
mod store;
mod whole;

use std::sync::Arc;
use std::time::Duration;

use globset::{GlobBuilder, GlobMatcher};
use millrace_formats_binary::ReadLayout;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Context, Form, Logic, SettingError};
use millrace_stages_basic::formats::{Opener, ReadFormat};
use millrace_stages_basic::packing::Unpacking;

pub use self::events::TYPES as EVENTS;
pub use self::listing::Listing;
pub use self::offset::{Finished, Mark, Offset};
use self::origin::StoreOrigin;
pub use self::store::{Codes, Description, Fault, Stamp, Store};

#[derive(Form)]
pub struct ReadingForm {
    /// By time, whatever is new or has changed is read, oldest first. By name, a file is read only if its name sorts
    /// after the last one read.
    #[setting(label = "Read order", default = "timestamp")]
    order: Order,
    /// A file that appears late is still read if its time is no further than this behind the newest that was read.
    #[setting(label = "Look-back (seconds)", default = 3600, advanced, when(order = "timestamp"))]
    look_back_seconds: u32,
    /// How old a file must be before it is read.
    #[setting(label = "Minimum age (ms)", default = 0, advanced)]
    min_age_millis: u32,
    /// How long to wait before looking for new files.
    #[setting(label = "Polling interval (seconds)", default = 5, min = 1, advanced)]
    poll_seconds: u32,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
    /// Which files to read in a zip or tar archive, by their path there. `**/` stands for any folders.
    #[setting(label = "Files in archives", default = "**", required, example = "**/*.csv", advanced)]
    archive_pattern: String,
    /// A compressed file is refused once it has unpacked to this many times its size, and to over 64 MiB.
    #[setting(default = 500, min = 1, advanced)]
    max_expansion: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Order {
    #[choice(label = "By time")]
    Timestamp,
    #[choice(label = "By name")]
    Lexicographical,
}

struct Reading {
    order: Order,
    look_back_millis: i64,
    min_age_millis: i64,
    poll: Duration,
    batch_size: usize,
    opener: Opener,
    unpacking: Unpacking,
}

impl ReadingForm {
    pub fn origin(self, store: impl Store, opener: Opener, context: &Context) -> Result<Logic, SettingError> {
        let members = glob("archive_pattern", &self.archive_pattern)?;
        let reading = Reading {
            order: self.order,
            look_back_millis: i64::from(self.look_back_seconds) * 1000,
            min_age_millis: self.min_age_millis.into(),
            poll: Duration::from_secs(self.poll_seconds.into()),
            batch_size: self.batch_size,
            unpacking: Unpacking { is_on: !opener.takes_archives_whole(), members, max_expansion: self.max_expansion },
            opener,
        };
        Ok(Logic::Origin(Box::new(StoreOrigin::new(Arc::new(store), reading, context))))
    }

    /// Also maps the data format, whose settings have these prefixes.
    pub fn translate_format(from: &mut Translation, prefixes: &[&'static str]) {
        from.under(&[prefixes, &["dataFormatConfig."]].concat(), |from| {
            if from.get_text("compression", "NONE").contains("ARCHIVE") {
                from.text("archive_pattern", "filePatternInArchive", "*");
            }
        });
        ReadFormat::translate(from, prefixes);
    }
}

pub fn is_whole_file(opener: &Opener) -> bool {
    matches!(opener, Opener::Binary(options) if matches!(options.layout, ReadLayout::WholeFile))
}

/// In which `*` stops at a slash, and `**/` does not.
pub fn glob(field: &str, pattern: &str) -> Result<GlobMatcher, SettingError> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob.map_err(|error| SettingError::new(field, error))?.compile_matcher())
}

/// The setting for a pattern that matches just this name.
pub fn pattern_for(name: &str) -> String {
    crate::literal(&globset::escape(name).replace('\\', "\\\\"))
}
