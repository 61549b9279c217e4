//! The second half of PUT. Snowflake answers with a place in its cloud's store and keys for it, and the client uploads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_stage::{Json, json};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::{HttpRequest, HttpRequestBody};
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use ring::digest::{SHA256, digest};
use url::Url;

use super::Error;
use super::cipher::{Envelope, seal};
use super::transport::Transport;

type Headers = Vec<(String, String)>;

/// `order` is the answer to PUT.
pub async fn upload(transport: &Transport, order: &Json, file: &str, mut content: Vec<u8>) -> Result<(), Error> {
    let fingerprint = STANDARD.encode(digest(&SHA256, &content));
    let material = order["encryptionMaterial"].get(0).unwrap_or(&order["encryptionMaterial"]);
    let sealed =
        material.is_object().then(|| seal(material, &mut content).ok_or_else(|| Error::garbled("a stage's key")));
    let stage = Stage { info: &order["stageInfo"], transport, file, fingerprint, envelope: sealed.transpose()? };
    let (url, headers) = match stage.text("locationType") {
        "S3" => stage.in_s3(&content)?,
        "AZURE" => stage.in_azure()?,
        "GCS" => stage.in_gcs()?,
        _ => return Err(Error::garbled("a kind of stage")),
    };
    transport
        .transfer(|_| transport.client.put(url.clone()).headers(headers.clone()).body(content.clone()))
        .await
        .map(drop)
}

struct Stage<'a> {
    info: &'a Json,
    transport: &'a Transport,
    file: &'a str,
    /// Of the content before it was encrypted.
    fingerprint: String,
    envelope: Option<Envelope>,
}

impl Stage<'_> {
    fn in_s3(&self, content: &[u8]) -> Result<(Url, HeaderMap), Error> {
        let ((bucket, folder), region) = (self.location(), self.text("region"));
        let regional = format!("s3.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" });
        let url = self.url(&format!("{bucket}.{}", self.endpoint(&regional)), folder)?;
        let mut metadata = vec![("sfc-digest", self.fingerprint.clone())];
        if let Some(Envelope { key, iv, description }) = &self.envelope {
            metadata.extend([
                ("x-amz-key", key.clone()),
                ("x-amz-iv", iv.clone()),
                ("x-amz-matdesc", description.clone()),
            ]);
        }
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = Method::PUT;
        *request.uri_mut() = url.as_str().parse().map_err(|_| Error::garbled("an address"))?;
        *request.headers_mut() = header_map(prefixed("x-amz-meta-", metadata))?;
        let (key_id, secret_key) = (self.key("AWS_KEY_ID").to_owned(), self.key("AWS_SECRET_KEY").to_owned());
        let token = Some(self.key("AWS_TOKEN").to_owned()).filter(|token| !token.is_empty());
        AwsAuthorizer::new(&AwsCredential { key_id, secret_key, token }, "s3", region)
            .try_authorize(&mut request, Some(digest(&SHA256, content).as_ref()))
            .map_err(|_| Error::garbled("keys for a stage"))?;
        Ok((url, request.into_parts().0.headers))
    }

    fn in_azure(&self) -> Result<(Url, HeaderMap), Error> {
        let host = format!("{}.{}", self.text("storageAccount"), self.endpoint("blob.core.windows.net"));
        let mut url = self.url(&host, self.text("location"))?;
        url.set_query(Some(self.key("AZURE_SAS_TOKEN").trim_start_matches('?')));
        let mut headers = prefixed("x-ms-meta-", self.metadata("sfcdigest", "AES_CBC_128"));
        headers.push(("x-ms-blob-type".to_owned(), "BlockBlob".to_owned()));
        Ok((url, header_map(headers)?))
    }

    fn in_gcs(&self) -> Result<(Url, HeaderMap), Error> {
        let mut headers = prefixed("x-goog-meta-", self.metadata("sfc-digest", "AES_CBC_256"));
        let (bucket, folder) = self.location();
        let url = match self.text("presignedUrl") {
            "" => {
                headers.push(("authorization".to_owned(), format!("Bearer {}", self.key("GCS_ACCESS_TOKEN"))));
                let regional = format!("storage.{}.rep.googleapis.com", self.text("region").to_lowercase());
                let host = self.endpoint(if self.info["useRegionalUrl"] == true {
                    &regional
                } else {
                    "storage.googleapis.com"
                });
                match self.info["useVirtualUrl"] == true && self.text("endPoint").is_empty() {
                    true => self.url(&format!("{bucket}.storage.googleapis.com"), folder)?,
                    false => self.url(host, self.text("location"))?,
                }
            }
            presigned => self.transport.store_url(presigned)?,
        };
        Ok((url, header_map(headers)?))
    }

    /// Azure's and Google's stages both keep the envelope as Azure's own client does.
    fn metadata(&self, digest_name: &'static str, algorithm: &str) -> Vec<(&'static str, String)> {
        let mut metadata = vec![(digest_name, self.fingerprint.clone())];
        if let Some(Envelope { key, iv, description }) = &self.envelope {
            let data = json!({
                "EncryptionMode": "FullBlob",
                "WrappedContentKey": {"KeyId": "symmKey1", "EncryptedKey": key, "Algorithm": "AES_CBC_256"},
                "EncryptionAgent": {"Protocol": "1.0", "EncryptionAlgorithm": algorithm},
                "ContentEncryptionIV": iv,
                "KeyWrappingMetadata": {"EncryptionLibrary": "Java 5.3.0"},
            });
            metadata.extend([("encryptiondata", data.to_string()), ("matdesc", description.clone())]);
        }
        metadata
    }

    fn url(&self, host: &str, folder: &str) -> Result<Url, Error> {
        let mut url = self.transport.store_url(&format!("{}://{host}", self.transport.scheme()))?;
        let folders = folder.split('/').filter(|name| !name.is_empty());
        url.path_segments_mut()
            .map_err(|()| Error::garbled("an address"))?
            .pop_if_empty()
            .extend(folders)
            .push(self.file);
        Ok(url)
    }

    /// The bucket, and the folder in it.
    fn location(&self) -> (&str, &str) {
        self.text("location").split_once('/').unwrap_or((self.text("location"), ""))
    }

    fn endpoint<'a>(&'a self, usual: &'a str) -> &'a str {
        Some(self.text("endPoint").trim_start_matches("https://")).filter(|given| !given.is_empty()).unwrap_or(usual)
    }

    fn text(&self, name: &str) -> &str {
        self.info[name].as_str().unwrap_or_default()
    }

    fn key(&self, name: &str) -> &str {
        self.info["creds"][name].as_str().unwrap_or_default()
    }
}

fn prefixed(prefix: &str, metadata: Vec<(&str, String)>) -> Headers {
    metadata.into_iter().map(|(name, value)| (format!("{prefix}{name}"), value)).collect()
}

fn header_map(headers: Headers) -> Result<HeaderMap, Error> {
    let header =
        |(name, value): (String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    headers.into_iter().map(header).collect::<Option<_>>().ok_or_else(|| Error::garbled("keys for a stage"))
}
