//! A folder of a bucket, as the origin's store.

use std::ops::Range;

use bytes::Bytes;
use globset::GlobMatcher;
use millrace_connect::Waiter;
use millrace_stage::{Context, SettingError, StageError};

use super::metadata;
use crate::reading::{Codes, Description, Fault, Finished, Listing, Stamp, Store};
use crate::s3::STAGING_FOLDER;
use crate::s3::client::{Client, Failure};
use crate::s3::encryption::Encryption;
use crate::s3::location::Location;
use crate::s3::objects::Pages;
use crate::s3::upload::NewObject;

pub struct Bucket {
    pub client: Client,
    pub context: Context,
    pub source: Location,
    pub pattern: GlobMatcher,
    pub encryption: Encryption,
    pub read: Fate,
    pub unreadable: Fate,
    pub drops_folders: bool,
    pub has_attributes: bool,
    pub has_info: bool,
}

pub struct Fate {
    pub copy_to: Option<Location>,
    pub deletes: bool,
    pub bucket_field: &'static str,
}

pub const CODES: Codes = Codes { unreadable: "S3_SPOOLDIR_01", too_long: "S3_SPOOLDIR_02" };

impl Store for Bucket {
    fn codes(&self) -> Codes {
        CODES
    }

    fn check(&self) -> Result<(), SettingError> {
        let try_listing = |place: &Location| self.waiter().wait(self.client.try_listing(&place.bucket, &place.prefix));
        let blame = |failure: Failure, field| {
            failure.blaming(field).with_code(if failure.status() == 404 { "S3_SPOOLDIR_12" } else { "S3_SPOOLDIR_20" })
        };
        try_listing(&self.source)?.map_err(|failure| blame(failure, "bucket"))?;
        for Fate { copy_to, bucket_field, .. } in [&self.read, &self.unreadable] {
            // The login may write there without being allowed to look.
            match copy_to.as_ref().filter(|place| place.bucket != self.source.bucket).map(try_listing).transpose()? {
                Some(Err(failure)) if failure.status() != 403 => return Err(blame(failure, bucket_field)),
                _ => {}
            }
        }
        Ok(())
    }

    fn selects(&self, key: &str) -> bool {
        let Location { bucket, prefix } = &self.source;
        let holds_key = |place: &Location| {
            place.bucket == *bucket && place.prefix.len() > prefix.len() && key.starts_with(&place.prefix)
        };
        let is_put_away =
            [&self.read, &self.unreadable].iter().any(|fate| fate.copy_to.as_ref().is_some_and(holds_key));
        let is_staged = key.starts_with(STAGING_FOLDER)
            || key.match_indices(STAGING_FOLDER).any(|(at, _)| key[..at].ends_with('/'));
        let matches = key.strip_prefix(prefix).is_some_and(|path| self.pattern.is_match(path));
        matches && !key.ends_with('/') && !is_put_away && !is_staged
    }

    fn list(&self, listing: &mut Listing) -> Result<(), Fault> {
        let pattern = self.pattern.glob().glob();
        let (fixed, rest) = pattern.split_at(pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len()));
        let prefix = format!("{}{fixed}", self.source.prefix);
        let mut pages = Pages {
            bucket: &self.source.bucket,
            prefix: &prefix,
            is_shallow: !rest.contains('/') && !rest.contains("**"),
            after: listing.last_name(),
            ..Pages::default()
        };
        while !pages.is_over && !listing.has_enough() {
            let page = self.waiter().wait(self.client.next_page(&mut pages))?;
            let page =
                page.map_err(|it| Fault::Outage(it.ending_run("S3_SPOOLDIR_23", "The bucket cannot be listed")))?;
            page.into_iter().filter(|object| self.selects(&object.name)).for_each(|object| listing.offer(object));
        }
        Ok(())
    }

    fn path(&self, key: &str) -> String {
        key.to_owned()
    }

    fn describe(&self, object: &Stamp) -> Result<Description, Fault> {
        let mut description = Description::default();
        if self.has_attributes || self.has_info {
            let head = self.waiter().wait(self.client.head(&self.source.bucket, object, &self.encryption.secrets))?;
            let all = metadata::of(object, &head.map_err(|failure| fault(&failure, object))?);
            if self.has_attributes {
                description.attributes = metadata::attributes(object, &all, &self.context);
            }
            description.info = metadata::file_info(&self.source.bucket, object, all);
        }
        Ok(description)
    }

    fn fetch(&self, object: &Stamp, range: Range<u64>) -> Result<Bytes, Fault> {
        let bytes =
            self.waiter().wait(self.client.get(&self.source.bucket, object, range, &self.encryption.secrets))?;
        bytes.map_err(|failure| fault(&failure, object))
    }

    fn has_to_tidy(&self, finished: &Finished) -> bool {
        let fate = self.fate(finished);
        fate.deletes || fate.copy_to.is_some()
    }

    fn tidy(&self, finished: &Finished) -> Result<(), StageError> {
        let key = &finished.file.name;
        match Waiter::until_halt(&self.context).wait(self.put_away(&finished.file, self.fate(finished)))? {
            Err(failure) if matches!(fault(&failure, &finished.file), Fault::Unreadable(_)) => {
                self.context.log.warn(format_args!("{key} stays where it is. {failure}."));
                Ok(())
            }
            outcome => outcome.map_err(|it| it.ending_run("S3_SPOOLDIR_24", &format!("{key} cannot be put away"))),
        }
    }
}

impl Bucket {
    fn waiter(&self) -> Waiter {
        Waiter::until_stop(&self.context)
    }

    fn fate(&self, finished: &Finished) -> &Fate {
        if finished.is_unreadable { &self.unreadable } else { &self.read }
    }

    async fn put_away(&self, object: &Stamp, fate: &Fate) -> Result<(), Failure> {
        let Location { bucket, prefix } = &self.source;
        let head = match self.client.head(bucket, object, &self.encryption.secrets).await {
            Ok(head) if metadata::has_time_of(object, &head) => head,
            Err(failure) if !matches!(failure.status(), 404 | 412) => return Err(failure),
            _ => return Ok(()),
        };
        if let Some(place) = &fate.copy_to {
            let path = if self.drops_folders { object.file_name() } else { &object.name[prefix.len()..] };
            let (key, headers) = (format!("{}{path}", place.prefix), metadata::for_copy(&head));
            if (&place.bucket, &key) == (bucket, &object.name) {
                return Ok(());
            }
            let copy = NewObject { bucket: &place.bucket, key: &key, headers, encryption: &self.encryption };
            self.client.copy(bucket, object, &copy).await?;
        }
        if fate.deletes { self.client.delete(bucket, &object.name).await } else { Ok(()) }
    }
}

/// A refusal that would meet every object, such as a lack of rights, must not cost any of them.
fn fault(failure: &Failure, object: &Stamp) -> Fault {
    match (failure, failure.status(), failure.code()) {
        (_, 404 | 412 | 416, _) => Fault::Changed,
        (Failure::Unaddressable, ..) => Fault::Unreadable(format!("{failure}.")),
        (_, _, "InvalidObjectState") => Fault::Unreadable("It is in an archive tier. Restore it first.".to_owned()),
        _ => Fault::Outage(failure.ending_run("S3_SPOOLDIR_25", &format!("{} cannot be read", object.name))),
    }
}
