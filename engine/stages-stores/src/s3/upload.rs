//! Making objects, in parts if they are large.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::{StreamExt, TryStreamExt, stream};
use md5::{Digest, Md5};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde::Deserialize;

use super::client::{Client, Failure, Request, encoded_key};
use super::encryption::Encryption;
use crate::reading::Stamp;

const PART_BYTES: u64 = 8 << 20;
/// The store copies this much well within a request's time.
const COPY_PART_BYTES: u64 = 64 << 20;
const MAX_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

/// An object that is to be.
pub struct NewObject<'a> {
    pub bucket: &'a str,
    pub key: &'a str,
    pub headers: HeaderMap,
    pub encryption: &'a Encryption,
}

impl NewObject<'_> {
    fn request(&self, method: Method) -> Request<'_> {
        Request::new(method, self.bucket, self.key).headers(&self.encryption.secrets)
    }

    fn creation(&self, method: Method) -> Request<'_> {
        self.request(method).headers(&self.encryption.choice).headers(&self.headers)
    }
}

impl Client {
    pub async fn put(&self, object: &NewObject<'_>, content: Vec<u8>) -> Result<(), Failure> {
        self.send(with_content(object.creation(Method::PUT), content)).await.map(drop)
    }

    pub async fn put_file(&self, object: &NewObject<'_>, file: &File) -> Result<(), Failure> {
        let size = file.metadata().map_err(Failure::Disk)?.len();
        if size <= PART_BYTES {
            return self.put(object, read(file, 0..size).map_err(Failure::Disk)?).await;
        }
        self.in_parts(object, size, PART_BYTES, async |request, range| {
            let reply = self.send(with_content(request, read(file, range).map_err(Failure::Disk)?)).await?;
            Ok(reply.header("etag").unwrap_or_default().to_owned())
        })
        .await
    }

    /// The status is 412 if the original is no longer this version. The copy's headers matter only to a large one.
    pub async fn copy(&self, bucket: &str, original: &Stamp, copy: &NewObject<'_>) -> Result<(), Failure> {
        #[derive(Deserialize)]
        struct Copied {
            #[serde(rename = "ETag")]
            tag: String,
        }
        let send = async |request: Request<'_>| {
            let request = request
                .header("x-amz-copy-source", format!("/{bucket}/{}", encoded_key(&original.name)))
                .header("x-amz-copy-source-if-match", format!("\"{}\"", original.tag));
            Ok(self.send(request.headers(&copy.encryption.secrets_of_source())).await?.xml::<Copied>()?.tag)
        };
        if original.size <= COPY_PART_BYTES {
            return send(copy.request(Method::PUT)).await.map(drop);
        }
        self.in_parts(copy, original.size, COPY_PART_BYTES, async |request, Range { start, end }| {
            send(request.header("x-amz-copy-source-range", format!("bytes={start}-{}", end - 1))).await
        })
        .await
    }

    /// `send_part` gives the part's tag.
    async fn in_parts<'a>(
        &self,
        object: &'a NewObject<'_>,
        size: u64,
        part_bytes: u64,
        send_part: impl AsyncFn(Request<'a>, Range<u64>) -> Result<String, Failure>,
    ) -> Result<(), Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Begun {
            upload_id: String,
        }
        let Begun { upload_id } = self.send(object.creation(Method::POST).query("uploads", "")).await?.xml()?;
        let (part_bytes, send_part) = (part_bytes.max(size.div_ceil(MAX_PARTS)), &send_part);
        let request = |method| object.request(method).query("uploadId", &upload_id);
        let part = async |number: u64| {
            let range = (number - 1) * part_bytes..size.min(number * part_bytes);
            let tag = send_part(request(Method::PUT).query("partNumber", number), range).await?;
            let tag = quick_xml::escape::escape(tag);
            Ok::<_, Failure>(format!("<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>"))
        };
        let completed = async {
            let parts = stream::iter(1..=size.div_ceil(part_bytes)).map(&part).buffered(PARTS_AT_ONCE);
            let parts = parts.try_collect::<Vec<_>>().await?.concat();
            let list = format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>");
            self.send(request(Method::POST).body(list)).await.map(drop)
        };
        let outcome = completed.await;
        if outcome.is_err() {
            // Parts are paid for until then. The first failure is the one to tell of.
            let _ =
                self.send(Request::new(Method::DELETE, object.bucket, object.key).query("uploadId", &upload_id)).await;
        }
        outcome
    }
}

/// A bucket with Object Lock insists on the checksum.
fn with_content(request: Request<'_>, content: Vec<u8>) -> Request<'_> {
    request.header("content-md5", BASE64_STANDARD.encode(Md5::digest(&content))).body(content)
}

pub fn read(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}
