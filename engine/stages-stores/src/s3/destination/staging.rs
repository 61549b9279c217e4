//! Copies of the journals in a bucket, from which another engine can finish their objects.
//!
//! Each checkpoint adds the stretch that is new, as an object named after its journal and its first byte.

use std::fs::File;
use std::io::Write;
use std::ops::Range;

use reqwest::Method;
use reqwest::header::HeaderMap;

use super::journal::Journal;
use super::state::epoch_of;
use super::target::Target;
use crate::s3::STAGING_FOLDER;
use crate::s3::client::{Client, Failure, Request};
use crate::s3::encryption::Encryption;
use crate::s3::location::Location;
use crate::s3::objects::Pages;
use crate::s3::upload::{self, NewObject};

const MAX_PIECE_BYTES: u64 = 8 << 20;

#[derive(Clone)]
pub struct Staging {
    client: Client,
    encryption: Encryption,
    bucket: String,
    prefix: String,
}

impl Staging {
    pub fn new(target: &Target, place: &Location, lineage: &str) -> Self {
        let (bucket, prefix) = (place.bucket.clone(), format!("{}{STAGING_FOLDER}{lineage}/", place.prefix));
        Self { client: target.client.clone(), encryption: target.encryption.clone(), bucket, prefix }
    }

    pub async fn extend(&self, id: &str, file: &File, stretch: Range<u64>) -> Result<(), Failure> {
        for start in stretch.clone().step_by(MAX_PIECE_BYTES as usize) {
            let bytes = upload::read(file, start..stretch.end.min(start + MAX_PIECE_BYTES)).map_err(Failure::Disk)?;
            let (key, headers) = (self.key(id, start), HeaderMap::new());
            let piece = NewObject { bucket: &self.bucket, key: &key, headers, encryption: &self.encryption };
            self.client.put(&piece, bytes).await?;
        }
        Ok(())
    }

    /// Makes the journal's file. False if its copy has been removed, which happens only once its objects are there.
    pub async fn recover(&self, journal: &Journal) -> Result<bool, Failure> {
        let (mut file, mut length) = (File::create(&journal.path).map_err(Failure::Disk)?, 0);
        while length < journal.length {
            let key = self.key(&journal.id, length);
            let request = Request::new(Method::GET, &self.bucket, &key).headers(&self.encryption.secrets);
            let piece = match self.client.send(request).await {
                Err(failure) if failure.code() == "NoSuchKey" && length == 0 => return Ok(false),
                outcome => outcome?.body,
            };
            if piece.is_empty() {
                return Err(Failure::Unreachable("it gives an empty copy of an open object".to_owned()));
            }
            file.write_all(&piece).map_err(Failure::Disk)?;
            length += piece.len() as u64;
        }
        Ok(true)
    }

    /// Removes the copies of all other journals than these, but for those of an engine that has taken the job over.
    pub async fn keep_only(&self, ids: &[&str], epoch: i64) -> Result<(), Failure> {
        let mut pages = Pages { bucket: &self.bucket, prefix: &self.prefix, ..Pages::default() };
        let is_kept = |key: &String| {
            let id = key.rsplit('/').nth(1).unwrap_or_default();
            ids.contains(&id) || epoch_of(id) > Some(epoch)
        };
        while !pages.is_over {
            let keys = self.client.next_page(&mut pages).await?.into_iter().map(|piece| piece.name);
            // The first pieces go first, so that a copy that is half removed does not look damaged.
            let (first, rest): (Vec<_>, Vec<_>) = keys.filter(|key| !is_kept(key)).partition(|key| key.ends_with("/0"));
            self.client.delete_all(&self.bucket, &first).await?;
            self.client.delete_all(&self.bucket, &rest).await?;
        }
        Ok(())
    }

    fn key(&self, id: &str, start: u64) -> String {
        format!("{}{id}/{start}", self.prefix)
    }
}
