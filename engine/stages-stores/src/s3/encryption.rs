//! Server-side encryption.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Json, Secret, SettingError};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

const HEADER: &str = "x-amz-server-side-encryption";

#[derive(Form)]
pub struct EncryptionForm {
    /// How the store encrypts each object.
    #[setting(default = "default")]
    encryption: Kind,
    /// Its ID or ARN. If this is blank, it is the account's key for S3.
    #[setting(label = "KMS key", when(encryption = "kms"))]
    kms_key: String,
    /// Pairs that the key's policy can ask for, and that its audit trail shows.
    #[setting(advanced, when(encryption = "kms"))]
    encryption_context: Vec<Pair>,
    /// 256 bits in base64. Nobody can read the objects without it.
    #[setting(required, example = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", when(encryption = "customer"))]
    customer_key: Secret,
}

#[derive(Form)]
pub struct Pair {
    /// Its name.
    #[setting(required, example = "team")]
    pub key: String,
    /// Its value.
    #[setting(example = "sales")]
    pub value: String,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Kind {
    #[choice(label = "As the bucket does")]
    Default,
    #[choice(value = "s3", label = "With S3's keys (SSE-S3)")]
    S3,
    #[choice(label = "With a KMS key (SSE-KMS)")]
    Kms,
    #[choice(label = "With a key of your own (SSE-C)")]
    Customer,
}

#[derive(Clone, Default)]
pub struct Encryption {
    /// For the request that makes an object.
    pub choice: HeaderMap,
    /// For every request that reads or writes its content.
    pub secrets: HeaderMap,
}

impl Pair {
    pub fn translate(from: &mut Translation) {
        from.text("key", "key", "");
        from.text("value", "value", "");
    }
}

impl EncryptionForm {
    pub fn encryption(self) -> Result<Encryption, SettingError> {
        let pairs = self.encryption_context.into_iter().map(|Pair { key, value }| (key, Json::from(value)));
        let context = Some(pairs.collect::<serde_json::Map<_, _>>()).filter(|pairs| !pairs.is_empty());
        let context = context.map(|pairs| BASE64_STANDARD.encode(Json::from(pairs).to_string())).unwrap_or_default();
        let choice = match self.encryption {
            Kind::Default => HeaderMap::new(),
            Kind::S3 => headers("encryption", &[("", "AES256")])?,
            Kind::Kms => headers(
                "kms_key",
                &[("", "aws:kms"), ("-aws-kms-key-id", self.kms_key.trim()), ("-context", &context)],
            )?,
            Kind::Customer => return Encryption::with_key(&self.customer_key),
        };
        Ok(Encryption { choice, secrets: HeaderMap::new() })
    }

    /// Call it under the prefix of the stage's bean.
    pub fn translate(from: &mut Translation) {
        if !from.get_flag("sseConfig.useSSE", false) {
            return;
        }
        match from.same_choice("encryption", "sseConfig.encryption", "S3").as_str() {
            "KMS" => {
                from.text("kms_key", "sseConfig.kmsKeyId", "");
                if !from.has("sseConfig.kmsKeyId") {
                    // An export leaves it out, which would pass for the account's own key.
                    from.unsupported("A KMS key that the export does not name", "sseConfig.encryption");
                }
                from.table("encryption_context", "sseConfig.encryptionContext", Pair::translate);
            }
            "CUSTOMER" => from.text("customer_key", "sseConfig.customerKey", ""),
            _ => {}
        }
    }
}

impl Encryption {
    pub fn with_key(key: &Secret) -> Result<Self, SettingError> {
        let text = key.expose().trim();
        let bytes = BASE64_STANDARD.decode(text).ok().filter(|bytes| bytes.len() == 32);
        let bytes = bytes.ok_or_else(|| SettingError::new("customer_key", "The key must be 32 bytes, in base64."))?;
        let checksum = BASE64_STANDARD.encode(Md5::digest(bytes));
        let all = [("-customer-algorithm", "AES256"), ("-customer-key", text), ("-customer-key-md5", &checksum)];
        Ok(Self { choice: HeaderMap::new(), secrets: headers("customer_key", &all)? })
    }

    /// As a copy names them for the object that it reads.
    pub fn secrets_of_source(&self) -> HeaderMap {
        let renamed = |name: &HeaderName| name.as_str().replace("x-amz-", "x-amz-copy-source-").parse().ok();
        self.secrets.iter().filter_map(|(name, value)| Some((renamed(name)?, value.clone()))).collect()
    }
}

/// Each name follows that of the main header. Blank values are left out.
fn headers(field: &str, values: &[(&str, &str)]) -> Result<HeaderMap, SettingError> {
    let header = |(name, value): &(&str, &str)| {
        Some((format!("{HEADER}{name}").parse::<HeaderName>().ok()?, HeaderValue::from_str(value).ok()?))
    };
    let all = values.iter().filter(|(_, value)| !value.is_empty()).map(header).collect::<Option<_>>();
    all.ok_or_else(|| SettingError::new(field, "It holds characters that no key has."))
}
