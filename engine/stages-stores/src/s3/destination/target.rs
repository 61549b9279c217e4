//! Where objects go, and what is said of each.

use std::collections::HashMap;

use millrace_connect::Waiter;
use millrace_record::RecordError;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Context, Form, SettingError, StageError};
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderValue};

use super::route::{BAD_PARTITION, Route, Router};
use crate::s3::client::{Client, Failure, Request, encoded};
use crate::s3::encryption::{Encryption, EncryptionForm, Pair};
use crate::s3::location::{self, Location};
use crate::s3::upload::NewObject;

const CANNOT_WRITE: &str = "S3_21";
const MAX_TAGS: usize = 10;
const MAX_KNOWN_BUCKETS: usize = 10_000;

#[derive(Form)]
pub struct ObjectForm {
    #[setting(flatten)]
    encryption: EncryptionForm,
    /// Who else may use each object, in a bucket that has ACLs turned on.
    #[setting(label = "ACL", default = "default", advanced)]
    acl: Acl,
    /// Up to ten, for each object.
    #[setting(advanced)]
    tags: Vec<Pair>,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Acl {
    #[choice(label = "As the bucket has it")]
    Default,
    Private,
    PublicRead,
    PublicReadWrite,
    AuthenticatedRead,
    AwsExecRead,
    BucketOwnerRead,
    BucketOwnerFullControl,
}

impl ObjectForm {
    /// Call it under the prefixes of the stage's bean and of its `s3Config`.
    pub fn translate(from: &mut Translation) {
        EncryptionForm::translate(from);
        from.same_choice("acl", "s3ACLType", "DEFAULT");
        if from.get_flag("addTags", false) {
            from.table("tags", "tags", Pair::translate);
        }
    }
}

pub struct Target {
    pub client: Client,
    pub context: Context,
    pub encryption: Encryption,
    fixed_bucket: Option<String>,
    folder: String,
    headers: HeaderMap,
    /// Whether each bucket was there, as of lately.
    known: HashMap<Option<String>, bool>,
}

impl Target {
    pub fn new(client: Client, router: &Router, form: ObjectForm, context: &Context) -> Result<Self, SettingError> {
        if form.tags.len() > MAX_TAGS {
            return Err(SettingError::new("tags", format!("An object can have at most {MAX_TAGS}.")));
        }
        let tags: Vec<_> =
            form.tags.iter().map(|tag| format!("{}={}", encoded(&tag.key), encoded(&tag.value))).collect();
        let acl = Acl::OPTIONS.iter().find(|(acl, ..)| *acl == form.acl && *acl != Acl::Default);
        let acl = acl.map(|(_, name, _)| name.replace('_', "-")).unwrap_or_default();
        let mut headers = HeaderMap::new();
        for (name, value) in [("x-amz-tagging", tags.join("&")), ("x-amz-acl", acl)] {
            if !value.is_empty() {
                headers.insert(name, HeaderValue::from_str(&value).expect("it is plain ASCII"));
            }
        }
        let (fixed_bucket, folder) = (router.fixed_bucket.clone(), router.folder.clone());
        let (encryption, context) = (form.encryption.encryption()?, context.clone());
        Ok(Self { client, context, encryption, fixed_bucket, folder, headers, known: HashMap::new() })
    }

    /// Unless records choose their bucket.
    pub fn home(&self) -> Option<Location> {
        Some(Location { bucket: self.fixed_bucket.clone()?, prefix: self.folder.clone() })
    }

    /// A login may be allowed to write without being allowed to look.
    pub fn check(&self, place: &Location, field: &str) -> Result<(), SettingError> {
        match Waiter::until_stop(&self.context).wait(self.client.try_listing(&place.bucket, &place.prefix))? {
            Err(failure) if failure.code() != "AccessDenied" => {
                Err(failure.blaming(field).with_code(if failure.status() == 404 { "S3_02" } else { "S3_20" }))
            }
            _ => Ok(()),
        }
    }

    /// Whether an object of this name can go there. No records are gathered for a store that does not answer.
    pub fn admit(&mut self, route: &Route, name: &str) -> Result<Result<(), RecordError>, StageError> {
        if let Err(fault) = location::check_new_key(&self.key(route, name)) {
            return Ok(Err(RecordError::new(BAD_PARTITION, fault)));
        }
        if !self.known.contains_key(&route.bucket) {
            if self.known.len() >= MAX_KNOWN_BUCKETS {
                self.forget_buckets();
            }
            let is_there = self.wait(async {
                match self.client.send(Request::new(Method::HEAD, self.bucket(route), "")).await {
                    Err(failure) if failure.status() == 403 => Ok(true),
                    Err(failure) if matches!(failure.status(), 400 | 404) && route.bucket.is_some() => Ok(false),
                    outcome => outcome.map(|_| true),
                }
            })?;
            self.known.insert(route.bucket.clone(), is_there);
        }
        let missing = || RecordError::new(CANNOT_WRITE, format!("There is no bucket `{}`.", self.bucket(route)));
        Ok(self.known[&route.bucket].then_some(()).ok_or_else(missing))
    }

    pub fn forget_buckets(&mut self) {
        self.known.clear();
    }

    pub fn bucket<'a>(&'a self, route: &'a Route) -> &'a str {
        route.bucket.as_deref().or(self.fixed_bucket.as_deref()).unwrap_or_default()
    }

    pub fn key(&self, route: &Route, name: &str) -> String {
        format!("{}{}{name}", self.folder, route.partition)
    }

    pub fn object<'a>(&'a self, route: &'a Route, key: &'a str) -> NewObject<'a> {
        NewObject { bucket: self.bucket(route), key, headers: self.headers.clone(), encryption: &self.encryption }
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, StageError> {
        Waiter::until_halt(&self.context).wait(work)?.map_err(cannot_write)
    }
}

pub fn cannot_write(failure: Failure) -> StageError {
    failure.ending_run(CANNOT_WRITE, "An object cannot be written")
}

pub fn cannot_keep(error: std::io::Error) -> StageError {
    cannot_write(Failure::Disk(error))
}
