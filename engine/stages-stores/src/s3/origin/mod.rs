//! The Amazon S3 origin: its settings, and their StreamSets mapping.

mod metadata;
mod store;

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, ParseRaw, Role, Secret,
    SettingError, Settings, StageType, Upload,
};
use millrace_stages_basic::formats::ReadFormat;

use self::store::{Bucket, Fate};
use super::connection::AmazonS3;
use super::encryption::Encryption;
use super::location::{self, Location};
use crate::reading::{self, Mark, Offset, Order, ReadingForm};

/// Reads the objects in a bucket, and those that arrive later.
///
/// After a restart it goes on from the next record, also in the middle of an object. Gzip, Zstandard, zip and tar are
/// unpacked as they are read. An object is moved or deleted only once all its records are safely stored, and only if
/// it has not changed since. One that cannot be read becomes an error record.
#[derive(Form)]
pub struct S3Origin {
    #[setting(flatten, tab = "Amazon S3")]
    s3: Connected<AmazonS3>,
    /// The bucket's name.
    #[setting(tab = "Objects", required, example = "sales")]
    bucket: String,
    /// The folder to read. If this is blank, it is the whole bucket.
    #[setting(example = "incoming")]
    folder: String,
    /// Which objects to read, by their path in that folder. `*` stops at a slash, and `**/` stands for any folders.
    #[setting(default = "**", required, example = "**/*.csv")]
    pattern: String,
    #[setting(flatten)]
    reading: ReadingForm,
    /// Gives each record its object's key, as the attribute `Name`, and its metadata. That takes a request more.
    #[setting(label = "Include metadata", default = true, advanced)]
    metadata: bool,
    /// Whether the objects were encrypted with a key of your own (SSE-C). No other encryption needs a setting.
    #[setting(label = "Use a customer key", advanced)]
    use_customer_key: bool,
    /// 256 bits in base64.
    #[setting(
        required,
        advanced,
        example = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=",
        when(use_customer_key = true)
    )]
    customer_key: Secret,
    /// What happens to an object once all its records are safely stored.
    #[setting(tab = "After Reading", default = "keep")]
    after_reading: Action,
    /// If this is blank, it is the bucket that is read.
    #[setting(when(after_reading = ["move", "copy"]))]
    archive_bucket: String,
    /// Its objects are never read, even if it is inside the folder that is. `/` is the top of the bucket.
    #[setting(default = "archive", when(after_reading = ["move", "copy"]))]
    archive_folder: String,
    /// What happens to an object that could not be read to its end.
    #[setting(label = "If unreadable", default = "keep")]
    after_error: Action,
    /// If this is blank, it is the bucket that is read.
    #[setting(when(after_error = ["move", "copy"]))]
    error_bucket: String,
    /// Its objects are never read, even if it is inside the folder that is.
    #[setting(default = "errors", when(after_error = ["move", "copy"]))]
    error_folder: String,
    /// Moves or copies an object under the last part of its key alone, as Data Collector does. It then replaces any
    /// of that name from another folder.
    #[setting(label = "Drop folders", advanced)]
    drop_folders: bool,
    #[setting(flatten)]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Action {
    Keep,
    Move,
    Copy,
    Delete,
}

/// Our three settings for one fate.
type FateFields = [&'static str; 3];
const AFTER_READING: FateFields = ["after_reading", "archive_bucket", "archive_folder"];
const AFTER_ERROR: FateFields = ["after_error", "error_bucket", "error_folder"];

impl StageType for S3Origin {
    const ABOUT: About = About {
        stage_type: "s3_origin",
        label: "Amazon S3 Reader",
        role: Role::Origin,
        library: super::LIBRARY,
        icon: icondata_lu::LuCloudDownload,
        streamsets: &["com_streamsets_pipeline_stage_origin_s3_AmazonS3DSource"],
    };

    const EVENTS: &'static [&'static str] = reading::EVENTS;

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| store::CODES.of_bad_input().parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the CSV objects under a folder, and then move them away",
        settings: "
access_key_id: ${credential:get('', '', 'aws-id')}
secret_access_key: ${credential:get('', '', 'aws-key')}
bucket: sales
folder: incoming
pattern: '**/*.csv'
after_reading: move",
        input: "sku,note\n007,\"small, red\"\n",
        outputs: &[r#"{"sku":"007","note":"small, red"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<AmazonS3>())
    }

    fn accept_offset(settings: &Settings, upload: Upload) -> Result<Json, String> {
        let is_by_name = settings.get("order").is_some_and(|order| order == "lexicographical");
        // Theirs is KEY::POSITION::TAG::TIME.
        Offset::accept(upload, if is_by_name { Order::Lexicographical } else { Order::Timestamp }, |text| {
            let [time, _, position, key] = text.rsplitn(4, "::").collect::<Vec<_>>()[..] else { return None };
            Some((Mark { modified: time.parse().ok()?, name: key.to_owned() }, position))
        })
    }

    fn translate(from: &mut Translation) {
        from.under(&["s3ConfigBean.s3Config.", "s3ConfigBean.s3FileConfig.", "s3ConfigBean."], |from| {
            AmazonS3::translate(from);
            from.text("bucket", "bucket", "");
            from.text("folder", ["commonPrefix", "folder"], "");
            from.text("pattern", ["prefixPattern", "filePattern"], "");
            from.same_choice("order", "objectOrdering", "TIMESTAMP");
            from.number("min_age_millis", "fileProcessingDelay", 0);
            from.number("batch_size", "basicConfig.maxBatchSize", 1000);
            from.flag("metadata", "enableMetaData", false);
            if from.flag("use_customer_key", "sseConfig.useCustomerSSEKey", false) {
                from.text("customer_key", "sseConfig.customerKey", "");
            }
            if from.get_number("numberOfThreads", 1) != Some(1) {
                from.harmless("Reading several S3 objects at once", "numberOfThreads");
            }
        });
        from.under(&["s3ConfigBean.postProcessingConfig."], |from| {
            translate_fate(from, AFTER_READING, ["postProcessing", "postProcessBucket", "postProcessPrefix"]);
        });
        from.under(&["s3ConfigBean.errorConfig."], |from| {
            translate_fate(from, AFTER_ERROR, ["errorHandlingOption", "errorBucket", "errorPrefix"]);
        });
        ReadingForm::translate_format(from, &["s3ConfigBean.", "s3ConfigBean.dataFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let source = Location::new(("bucket", &self.bucket), ("folder", &self.folder))?;
        let opener = self.format.opener(context)?;
        let bucket = Bucket {
            client: self.s3.0.client()?,
            context: context.clone(),
            read: fate(self.after_reading, &self.archive_bucket, &self.archive_folder, AFTER_READING, &source)?,
            unreadable: fate(self.after_error, &self.error_bucket, &self.error_folder, AFTER_ERROR, &source)?,
            source,
            pattern: reading::glob("pattern", self.pattern.trim_start_matches('/'))?,
            encryption: match self.use_customer_key {
                true => Encryption::with_key(&self.customer_key)?,
                false => Encryption::default(),
            },
            drops_folders: self.drop_folders,
            has_attributes: self.metadata,
            has_info: reading::is_whole_file(&opener),
        };
        self.reading.origin(bucket, opener, context)
    }

    fn ends(given: &Given) -> Vec<End> {
        let pattern = given.text("pattern");
        let folders = pattern.rsplit_once('/').map_or("", |(folders, _)| folders);
        vec![AmazonS3::folder(given).within(folders).deep(pattern.contains("**")).read()]
    }
}

fn fate(
    action: Action,
    bucket: &str,
    folder: &str,
    fields: FateFields,
    source: &Location,
) -> Result<Fate, SettingError> {
    let [_, bucket_field, folder_field] = fields;
    let copy_to = match (action, bucket) {
        (Action::Keep | Action::Delete, _) => None,
        (_, "") => Some(Location { prefix: location::prefix(folder_field, folder)?, ..source.clone() }),
        _ => Some(Location::new((bucket_field, bucket), (folder_field, folder))?),
    };
    if copy_to.as_ref() == Some(source) {
        let message = "This must differ from the folder that is read.";
        return Err(SettingError::new(folder_field, message).with_code("S3_SPOOLDIR_14"));
    }
    Ok(Fate { copy_to, deletes: matches!(action, Action::Move | Action::Delete), bucket_field })
}

fn translate_fate(from: &mut Translation, [action, bucket, folder]: FateFields, theirs: [&str; 3]) {
    let actions = [("NONE", "keep"), ("DELETE", "delete"), ("ARCHIVE", "move")];
    if from.choice(action, theirs[0], "NONE", &actions) != "ARCHIVE" {
        return;
    }
    let option = from.get_text("archivingOption", "MOVE_TO_PREFIX");
    if option.starts_with("COPY") {
        from.set(action, "copy");
    }
    if option.ends_with("BUCKET") {
        from.text(bucket, theirs[1], "");
    }
    if from.has(theirs[2]) {
        from.text(folder, theirs[2], "")
    } else {
        from.set(folder, "/")
    }
    from.set("drop_folders", true);
}
