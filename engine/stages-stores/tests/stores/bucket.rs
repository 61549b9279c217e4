//! A bucket of a test's own, which the test reaches directly and the stages through a link.

use millrace_connect::{ClientTls, http, reactor};
use millrace_model::Stage;
use millrace_stage::{Json, json};
use millrace_trials::{Link, service, stage};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpRequest;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::HeaderMap;

use crate::merged;

pub struct Bucket {
    pub name: String,
    pub link: Link,
    client: reqwest::Client,
}

impl Bucket {
    pub fn new() -> Self {
        let client = http::client_builder(&ClientTls::default()).unwrap().build().unwrap();
        let link = Link::to(service("minio").parse().unwrap());
        let bucket = Self { name: format!("b{}", uuid::Uuid::new_v4().simple()), link, client };
        bucket.call("PUT", "", "", &[], Vec::new());
        bucket
    }

    pub fn login(&self) -> Json {
        let endpoint = format!("http://127.0.0.1:{}", self.link.port());
        json!({"endpoint": endpoint, "access_key_id": "test", "secret_access_key": "testtest", "retries": 1})
    }

    pub fn origin(&self, more: Json) -> Stage {
        self.stage("s3_origin", merged(json!({"format": "json", "poll_seconds": 1}), more).into())
    }

    pub fn destination(&self, more: Json) -> Stage {
        self.stage("s3_destination", more)
    }

    fn stage(&self, stage_type: &str, more: Json) -> Stage {
        let base = merged(self.login(), json!({"bucket": self.name}));
        stage(stage_type, merged(base.into(), more).into())
    }

    pub fn put(&self, key: &str, content: impl Into<Vec<u8>>) {
        self.call("PUT", key, "", &[], content.into());
    }

    pub fn get(&self, key: &str) -> Vec<u8> {
        self.call("GET", key, "", &[], Vec::new()).1
    }

    pub fn text(&self, key: &str) -> String {
        String::from_utf8(self.get(key)).unwrap()
    }

    pub fn header(&self, key: &str, name: &str) -> String {
        let headers = self.call("HEAD", key, "", &[], Vec::new()).0;
        headers.get(name).map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
    }

    pub fn keys(&self) -> Vec<String> {
        let page = String::from_utf8(self.call("GET", "", "?list-type=2", &[], Vec::new()).1).unwrap();
        assert!(page.contains("<IsTruncated>false"));
        page.split("<Key>").skip(1).map(|rest| rest.split_once("</Key>").unwrap().0.replace("&amp;", "&")).collect()
    }

    /// Those in all objects of JSON Lines, in order.
    pub fn ids(&self) -> Vec<i64> {
        let all: String = self.keys().iter().filter(|key| key.ends_with(".json")).map(|key| self.text(key)).collect();
        all.lines().map(|line| line.parse::<Json>().unwrap()["id"].as_i64().unwrap()).collect()
    }

    pub fn call(
        &self,
        method: &str,
        key: &str,
        query: &str,
        headers: &[(&'static str, &str)],
        body: Vec<u8>,
    ) -> (HeaderMap, Vec<u8>) {
        let reserved = const { &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_') };
        let key = utf8_percent_encode(key, reserved);
        let url = format!("http://127.0.0.1:{}/{}/{key}{query}", service("minio"), self.name);
        let mut signed = HttpRequest::new(body.clone().into());
        (*signed.uri_mut(), *signed.method_mut()) = (url.parse().unwrap(), method.parse().unwrap());
        for (name, value) in headers {
            signed.headers_mut().insert(*name, value.parse().unwrap());
        }
        let keys = AwsCredential { key_id: "test".into(), secret_key: "testtest".into(), token: None };
        AwsAuthorizer::new(&keys, "s3", "us-east-1").try_authorize(&mut signed, None).unwrap();
        let request = self.client.request(method.parse().unwrap(), &url).headers(signed.headers().clone());
        reactor().block_on(async {
            let response = request.header("content-length", body.len()).body(body).send().await.unwrap();
            assert!(response.status().is_success(), "{method} {url}: {:?}", response.text().await);
            (response.headers().clone(), response.bytes().await.unwrap().into())
        })
    }
}
