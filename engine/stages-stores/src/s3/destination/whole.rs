//! Uploads the files that whole file records stand for.

use std::fs::File;
use std::io::{BufReader, Seek};

use millrace_formats_binary::whole::{self, FILE_INFO};
use millrace_record::expression::Expression;
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Checkpointed, Choice, Destination, Form, Json, Output, Prepared, SettingError, StageError, json};
use millrace_stages_basic::packing::Checksum;
use reqwest::Method;

use super::route::{Route, Router};
use super::state::{State, unique_id};
use super::target::{Target, cannot_keep};
use crate::s3::client::Request;
use crate::s3::upload::NewObject;

pub const WHOLE_FILE_PROCESSED: &str = "wholeFileProcessed";
/// Tells an object that this stage uploaded just before a crash from one that is in the way.
const SIGNATURE: &str = "x-amz-meta-millrace-upload";

#[derive(Form)]
pub struct CopyForm {
    /// The name of each object, which may hold folders.
    #[setting(default = "${record:value('/fileInfo/filename')}", required)]
    file_name: Expression,
    /// What to do when an object of that name is there already.
    #[setting(label = "If the object exists", default = "error")]
    if_exists: IfExists,
    /// Puts a checksum of each file into its event.
    #[setting(default = "none", advanced)]
    checksum: Checksum,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum IfExists {
    #[choice(label = "Treat the record as an error")]
    Error,
    Overwrite,
}

impl CopyForm {
    pub fn translate(from: &mut Translation) {
        from.text("file_name", "fileNameEL", "");
        let actions = [("TO_ERROR", "error"), ("OVERWRITE", "overwrite")];
        from.choice("if_exists", "wholeFileExistsAction", "TO_ERROR", &actions);
        if from.get_flag("includeChecksumInTheEvents", false) {
            from.same_choice("checksum", "checksumAlgorithm", "MD5");
        }
    }
}

pub struct FileUploader {
    router: Router,
    target: Target,
    form: CopyForm,
    prefix: String,
    /// Stays the same from run to run.
    lineage: String,
}

impl Destination for FileUploader {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for record in records {
            match self.upload(&record)? {
                Ok(event) => output.events.extend(event),
                Err(error) => output.reject(record, error),
            }
        }
        Ok(())
    }
}

impl Checkpointed for FileUploader {
    fn check(&self) -> Result<(), SettingError> {
        self.target.home().map_or(Ok(()), |home| self.target.check(&home, "bucket"))
    }

    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        let Some(state) = state else { return Ok(()) };
        let State { lineage, journals, .. } = State::from_json(state)?;
        if !journals.is_empty() {
            let message =
                "Records of an earlier format wait for their S3 object. Run the pipeline as it was, and stop it.";
            return Err(StageError::new("bad_state", message));
        }
        self.lineage = lineage;
        Ok(())
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        let state = State { lineage: self.lineage.clone(), staging: None, journals: Vec::new() };
        Ok(Prepared { state: json!(state), flush: None })
    }
}

impl FileUploader {
    pub fn new(router: Router, target: Target, form: CopyForm, prefix: String) -> Self {
        Self { router, target, form, prefix, lineage: unique_id() }
    }

    /// Gives the event, if one is wanted.
    fn upload(&mut self, record: &Record) -> Result<Result<Option<Record>, RecordError>, StageError> {
        let (file, route, name) = match self.order(record) {
            Ok(order) => order,
            Err(error) => return Ok(Err(error)),
        };
        if let Err(error) = self.target.admit(&route, &name)? {
            self.target.forget_buckets();
            return Ok(Err(error));
        }
        let key = self.target.key(&route, &name);
        let mut object = self.target.object(&route, &key);
        if self.form.if_exists == IfExists::Error {
            let signature = format!("{}-{}", self.lineage, digest(Checksum::Md5, &file)?.unwrap_or_default());
            if self.signature_of(&object)?.is_some_and(|theirs| theirs != signature) {
                let message = format!("{key} exists already. Give the object another name, or let it overwrite.");
                return Ok(Err(RecordError::new("S3_51", message)));
            }
            object.headers.insert(SIGNATURE, signature.parse().expect("it is hexadecimal"));
        }
        self.target.wait(self.target.client.put_file(&object, &file))?;
        self.target.context.wants_events.then(|| self.event(record, &object, &file)).transpose().map(Ok)
    }

    fn order(&self, record: &Record) -> Result<(File, Route, String), RecordError> {
        let file = whole::open(record).map_err(|error| RecordError::new("S3_52", error.message))?;
        let name = self.form.file_name.evaluate_text(record);
        let name =
            name.map_err(|error| RecordError::new("S3_52", format!("Its name cannot be worked out: {error}.")))?;
        if name.is_empty() {
            return Err(RecordError::new("S3_52", "The object's name is empty."));
        }
        let route = self.router.route(record, jiff::Timestamp::now().as_millisecond())?;
        Ok((file, route, format!("{}{}", self.prefix, name.trim_start_matches('/'))))
    }

    /// `None` if there is no such object.
    fn signature_of(&self, object: &NewObject) -> Result<Option<String>, StageError> {
        let request = Request::new(Method::HEAD, object.bucket, object.key).headers(&object.encryption.secrets);
        self.target.wait(async {
            match self.target.client.send(request).await {
                Err(failure) if failure.status() == 404 => Ok(None),
                outcome => Ok(Some(outcome?.header(SIGNATURE).unwrap_or_default().to_owned())),
            }
        })
    }

    fn event(&self, record: &Record, object: &NewObject, file: &File) -> Result<Record, StageError> {
        let source = record.value.as_map().and_then(|fields| fields.get(FILE_INFO)).cloned();
        let target = Map::from_iter([("bucket", Value::from(object.bucket)), ("objectKey", object.key.into())]);
        let source = source.unwrap_or_else(|| Map::new().into());
        let mut fields = Map::from_iter([("sourceFileInfo", source), ("targetFileInfo", target.into())]);
        let algorithm = Checksum::OPTIONS.iter().find(|(option, ..)| *option == self.form.checksum);
        if let Some((checksum, (_, name, _))) = digest(self.form.checksum, file)?.zip(algorithm) {
            fields.insert("checksum", checksum.into());
            fields.insert("checksumAlgorithm", name.to_uppercase().into());
        }
        Ok(self.target.context.event(WHOLE_FILE_PROCESSED, 1, fields))
    }
}

fn digest(checksum: Checksum, mut file: &File) -> Result<Option<String>, StageError> {
    let digest = file.rewind().and_then(|()| checksum.of(&mut BufReader::new(file))).map_err(cannot_keep)?;
    Ok(digest.map(|bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect()))
}
