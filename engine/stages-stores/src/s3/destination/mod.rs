//! The Amazon S3 destination: its settings, and their StreamSets mapping.

mod gatherer;
mod journal;
mod round;
mod route;
mod staging;
mod state;
mod target;
mod whole;

use std::time::Duration;

use millrace_formats_binary::WriteLayout;
use millrace_record::expression::Expression;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Logic, PathTemplate, Role, SettingError, StageType,
};
use millrace_stages_basic::formats::{Maker, WriteFormat};
use millrace_stages_basic::packing::Compression;

use self::gatherer::Gatherer;
use self::round::Shape;
use self::route::Router;
use self::target::{ObjectForm, Target};
use self::whole::{CopyForm, FileUploader};
use super::connection::AmazonS3;
use super::location::Location;

const TO_ERROR: &str = "com_streamsets_pipeline_stage_destination_s3_ToErrorAmazonS3DTarget";

/// Writes records to objects in a bucket.
///
/// Records gather on the engine's disk, as part of each checkpoint, until an object is full or has waited long enough.
/// It is then uploaded in one go, so nobody sees half of it, and after a crash each record is there exactly once.
///
/// The event `S3 Object Written` has an object's `bucket`, `objectKey` and `recordCount`. With the Whole file format,
/// each record's file is uploaded at once, and the event is `wholeFileProcessed`.
#[derive(Form)]
pub struct S3Destination {
    #[setting(flatten, tab = "Amazon S3")]
    s3: Connected<AmazonS3>,
    /// The bucket's name, which a record can decide.
    #[setting(tab = "Objects", required, example = "sales")]
    bucket: PathTemplate,
    /// The folder to write to. If this is blank, it is the top of the bucket.
    #[setting(example = "orders")]
    folder: String,
    /// The folders inside that. It can use the time, through `YYYY()`, `MM()`, `DD()`, `hh()` and `mm()`, and values
    /// of the record.
    #[setting(example = "day=${YYYY()}-${MM()}-${DD()}")]
    partition: Option<PathTemplate>,
    /// Starts the name of each object, before a hyphen. `auto` is `part`, or nothing for whole files.
    #[setting(default = "auto")]
    prefix: String,
    /// The extension of each object. `auto` is the usual one for the format.
    #[setting(default = "auto")]
    suffix: String,
    /// The date that picks a record's partition. If this is blank, it is the time of writing.
    #[setting(advanced, example = "${record:value('/created')}")]
    time_basis: Option<Expression>,
    /// The zone of the time in a partition's name. If this is blank, it is the pipeline's.
    #[setting(advanced, example = "Europe/Berlin")]
    time_zone: String,
    #[setting(flatten)]
    object: ObjectForm,
    /// The longest that a record waits before its object is uploaded.
    #[setting(tab = "Closing Objects", label = "Max wait (seconds)", default = 60, min = 1)]
    max_wait_seconds: u32,
    /// Closes an object when it reaches this size, before compression.
    #[setting(label = "Max object size (MiB)", default = 64, min = 1, max = 65_536)]
    max_mebibytes: u64,
    /// Closes an object when it has this many records. 0 is no limit.
    #[setting(default = 0)]
    max_records: u64,
    /// A bucket and a folder in which each checkpoint also keeps the open objects, so that another engine can finish
    /// them. If this is blank, only a job that can fail over does that, in `_millrace` under the stage's folder.
    #[setting(advanced, example = "scratch/millrace")]
    staging: String,
    #[setting(flatten)]
    format: WriteFormat,
    /// Compresses each object as a whole, and adds `.gz` or `.zst` to its name.
    #[setting(default = "none", when(format = ["delimited", "json", "text", "xml", "avro", "sdc_json", "binary"]))]
    compression: Compression,
    #[setting(flatten, when(format = "whole_file"))]
    copy: CopyForm,
}

impl StageType for S3Destination {
    const ABOUT: About = About {
        stage_type: "s3_destination",
        label: "Amazon S3 Writer",
        role: Role::Destination,
        library: super::LIBRARY,
        icon: icondata_lu::LuCloudUpload,
        streamsets: &["com_streamsets_pipeline_stage_destination_s3_AmazonS3DTarget", TO_ERROR],
    };

    const EVENTS: &'static [&'static str] = &[gatherer::OBJECT_WRITTEN, whole::WHOLE_FILE_PROCESSED];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Write JSON Lines to a partition for each city",
        settings: "
access_key_id: ${credential:get('', '', 'aws-id')}
secret_access_key: ${credential:get('', '', 'aws-key')}
bucket: trips
partition: city=${record:value('/city')}",
        input: r#"{"city":"Oslo","fare":14.0}"#,
        outputs: &["{\"city\":\"Oslo\",\"fare\":14.0}\n"],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<AmazonS3>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["s3TargetConfigBean.s3Config.", "s3TargetConfigBean."], |from| {
            AmazonS3::translate(from);
            from.text("bucket", ["bucketTemplate", "bucket"], "");
            from.text("folder", ["commonPrefix", "folder"], "");
            from.text("partition", "partitionTemplate", "");
            from.text("prefix", "fileNamePrefix", "sdc");
            from.text("suffix", "fileNameSuffix", "");
            from.text("time_zone", "timeZoneID", "UTC");
            if from.get_text("timeDriverTemplate", "").replace(' ', "") != "${time:now()}" {
                from.text("time_basis", "timeDriverTemplate", "");
            }
            ObjectForm::translate(from);
            let format = from.get_text("dataFormat", "");
            match (from.get_flag("compress", false), format.as_str()) {
                (true, "PARQUET" | "WHOLE_FILE") => from.unsupported("Gzip for Parquet or whole files", "compress"),
                (true, _) => from.set("compression", "gzip"),
                (false, _) => {}
            }
            if format == "WHOLE_FILE" {
                let beans = ["s3TargetConfigBean.dataGeneratorFormatConfig.", "dataGeneratorFormatConfig."];
                from.under(&beans, CopyForm::translate);
            }
        });
        match from.stage_name() {
            TO_ERROR => from.set("format", "sdc_json"),
            _ => {
                WriteFormat::translate(from, &["s3TargetConfigBean.", "s3TargetConfigBean.dataGeneratorFormatConfig."])
            }
        }
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let suffix = if self.suffix == "auto" { self.format.extension() } else { self.suffix.trim_start_matches('.') };
        let (suffix, maker) = (self.compression.extend(suffix), self.format.maker(context)?);
        let layout = if let Maker::Binary(options) = &maker { Some(&options.layout) } else { None };
        let is_whole = matches!(layout, Some(WriteLayout::WholeFile));
        let prefix = match self.prefix.as_str() {
            "auto" if !is_whole => "part-".to_owned(),
            "auto" | "" => String::new(),
            prefix => format!("{prefix}-"),
        };
        if suffix.contains('/') {
            return Err(SettingError::new("suffix", "An extension cannot hold a slash.").with_code("S3_06"));
        }
        let partition = self.partition.map(|template| template.0);
        let router = Router::new(self.bucket.0, &self.folder, partition, self.time_basis, &self.time_zone, context)?;
        let target = Target::new(self.s3.0.client()?, &router, self.object, context)?;
        if is_whole {
            return Ok(Logic::Destination(Box::new(FileUploader::new(router, target, self.copy, prefix))));
        }
        let staging = match self.staging.as_str() {
            "" if context.can_fail_over => Some(target.home().ok_or_else(|| {
                SettingError::new("staging", "A job that can fail over needs this when records choose their bucket.")
            })?),
            "" => None,
            place => Some(Location::new(("staging", place), ("staging", ""))?),
        };
        let shape = Shape {
            parquet: if let Some(WriteLayout::Parquet(_, codec)) = layout { Some(*codec) } else { None },
            maker,
            compression: self.compression,
            prefix,
            suffix,
            max_wait: Duration::from_secs(self.max_wait_seconds.into()),
            max_bytes: self.max_mebibytes << 20,
            max_records: if self.max_records == 0 { u64::MAX } else { self.max_records },
        };
        Ok(Logic::Destination(Box::new(Gatherer::new(router, target, shape, staging))))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![AmazonS3::folder(given).within(&given.text("partition")).written()]
    }
}
