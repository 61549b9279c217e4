//! Listing, reading and deleting objects.

use std::ops::Range;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde::Deserialize;

use super::client::{Client, Failure, Reply, Request};
use crate::reading::Stamp;

const DELETES_AT_ONCE: usize = 16;

/// A listing, between two of its pages.
#[derive(Default)]
pub struct Pages<'a> {
    pub bucket: &'a str,
    pub prefix: &'a str,
    /// Leaves out the keys that have a slash after the prefix.
    pub is_shallow: bool,
    pub after: Option<&'a str>,
    pub token: Option<String>,
    pub is_over: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    #[serde(default)]
    contents: Vec<Listed>,
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    key: String,
    last_modified: String,
    size: u64,
    #[serde(default, rename = "ETag")]
    tag: String,
}

impl Client {
    pub async fn buckets(&self) -> Result<Vec<String>, Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Answer {
            buckets: Buckets,
        }
        #[derive(Deserialize)]
        struct Buckets {
            #[serde(default, rename = "Bucket")]
            all: Vec<Bucket>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Bucket {
            name: String,
        }
        let answer: Answer = self.send(Request::new(Method::GET, "", "")).await?.xml()?;
        Ok(answer.buckets.all.into_iter().map(|bucket| bucket.name).collect())
    }

    /// Fails as a listing would.
    pub async fn try_listing(&self, bucket: &str, prefix: &str) -> Result<(), Failure> {
        let request = Request::new(Method::GET, bucket, "").query("list-type", 2).query("prefix", prefix);
        self.send(request.query("encoding-type", "url").query("max-keys", 1)).await?.xml::<Page>().map(drop)
    }

    /// In the order of their keys.
    pub async fn next_page(&self, pages: &mut Pages<'_>) -> Result<Vec<Stamp>, Failure> {
        // A key may hold what XML cannot.
        let request = Request::new(Method::GET, pages.bucket, "").query("list-type", 2).query("encoding-type", "url");
        let options = [
            ("prefix", Some(pages.prefix)),
            ("delimiter", pages.is_shallow.then_some("/")),
            ("start-after", pages.after.filter(|after| after.starts_with(pages.prefix))),
            ("continuation-token", pages.token.as_deref()),
        ];
        let given = options.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let page: Page = self.send(given.fold(request, |it, (name, value)| it.query(name, value))).await?.xml()?;
        let strange = |what| Failure::Unreachable(format!("its listing has {what}"));
        (pages.is_over, pages.token) = (!page.is_truncated, page.next_continuation_token);
        if !pages.is_over && pages.token.is_none() {
            return Err(strange("no way to its next page"));
        }
        let stamp = |Listed { key, last_modified, size, tag }| {
            let modified = last_modified.parse::<Timestamp>().map_err(|_| strange("a time that is none"))?;
            let name = match page.encoding_type {
                Some(_) => percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned(),
                None => key,
            };
            Ok(Stamp { name, modified: modified.as_millisecond(), size, tag: tag.trim_matches('"').to_owned() })
        };
        page.contents.into_iter().map(stamp).collect()
    }

    /// The status is 412 if the object is no longer this version.
    pub async fn head(&self, bucket: &str, object: &Stamp, secrets: &HeaderMap) -> Result<Reply, Failure> {
        self.send(of_version(Method::HEAD, bucket, object).headers(secrets)).await
    }

    pub async fn get(
        &self,
        bucket: &str,
        object: &Stamp,
        Range { start, end }: Range<u64>,
        secrets: &HeaderMap,
    ) -> Result<Bytes, Failure> {
        let request = of_version(Method::GET, bucket, object).header("range", format!("bytes={start}-{}", end - 1));
        Ok(self.send(request.headers(secrets)).await?.body)
    }

    pub async fn delete(&self, bucket: &str, key: &str) -> Result<(), Failure> {
        self.send(Request::new(Method::DELETE, bucket, key)).await.map(drop)
    }

    pub async fn delete_all(&self, bucket: &str, keys: &[String]) -> Result<(), Failure> {
        stream::iter(keys).map(|key| self.delete(bucket, key)).buffer_unordered(DELETES_AT_ONCE).try_collect().await
    }
}

fn of_version<'a>(method: Method, bucket: &'a str, object: &'a Stamp) -> Request<'a> {
    let request = Request::new(method, bucket, &object.name);
    if object.tag.is_empty() { request } else { request.header("if-match", format!("\"{}\"", object.tag)) }
}
